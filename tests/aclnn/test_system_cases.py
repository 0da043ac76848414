"""The shapes of CANN's system tests, if ACLNN_CASES names their table, against NumPy in f64."""

import csv
import math
import os
from pathlib import Path

import numpy as np
import pytest
from acl import bf16, f16, f32, nz_tensor, run, scalar, tensor_list

import batchmm

TABLE = Path(os.environ.get("ACLNN_CASES", ""))
ROWS = list(csv.DictReader(TABLE.read_text().splitlines())) if TABLE.is_file() else []
DTYPES = {"f16": f16, "bf16": bf16, "f32": f32, "i16": np.int16, "i32": np.int32, "i64": np.int64}
# Half the step between numbers: relative, and among the subnormals.
ROUNDING = {f16: (2**-11, 2**-25), bf16: (2**-8, 2**-126), f32: (2**-24, 2**-126)}
THINNING = int(os.environ.get("BATCHMM_TEST_THINNING", 1))
RANDOM = np.random.default_rng(1)


def is_small(row):
    return float(row["gflop"]) < 0.05 and float(row["mbytes"]) < 5


def draw(text, dtype, transposed=False):
    shape = [int(extent) for extent in text.split("x")]
    if transposed:
        shape[-2:] = shape[-1], shape[-2]
    # A prime number of values, repeated, since drawing gigabytes would take minutes.
    pool = RANDOM.uniform(-1, 1, min(math.prod(shape), 100_003)) * (
        1 if dtype in ROUNDING else 3000
    )
    values = np.resize(pool.astype(dtype), shape)
    return values.swapaxes(-1, -2) if transposed else values


def as_hf32(values):
    bits = values.astype(f32).view(np.uint32)
    return ((bits + 0x1000) & 0xFFFFE000).view(f32)


def assert_close(actual, exact, magnitude, terms):
    """Within the error of a plain f32 sum of so many terms, and one rounding."""
    relative, least = ROUNDING[actual.dtype.type]
    finite = np.isfinite(exact)
    actual = actual.astype(np.float64)
    np.testing.assert_array_equal(actual[~finite], exact[~finite])
    summing = (terms + 3) * 2**-24 * magnitude[finite]
    bound = summing + relative * (abs(exact[finite]) + summing) + least
    assert (abs(actual[finite] - exact[finite]) <= bound).all()


def check_einsum(row, a, b):
    wide = np.float64 if a.dtype.type in ROUNDING else np.int64
    exact = np.einsum(row["equation"], a.astype(wide), b.astype(wide))
    out = np.full(exact.shape, 77, a.dtype)
    run("Einsum", tensor_list(a, b), row["equation"].encode(), out)
    if wide is np.int64:
        return np.testing.assert_array_equal(out, exact.astype(a.dtype))
    magnitude = np.einsum(row["equation"], abs(a.astype(wide)), abs(b.astype(wide)))
    assert_close(out, exact, magnitude, a.shape[-1] if a.ndim > 1 else 1)


def sample(extent, most):
    return np.unique([0, extent - 1, *RANDOM.choice(extent, min(extent, most), replace=False)])


def check_product(row, a, b, target):
    op, mode = row["op"], int(row["cube_math_type"])
    alpha, beta = (float(f32(row[name] or 1)) for name in ("alpha", "beta"))
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    out = np.full(
        (*(() if op == "addbmm" else batch), a.shape[-2], b.shape[-1]), 77, DTYPES[row["out_dtype"]]
    )
    addend = draw(row["self"] or row["bias"], a.dtype.type) if row["self"] or row["bias"] else None
    if op == "matmul":
        batchmm.matmul(a, b, out=out, bias=addend, target=target)
    elif op == "bmm":
        run("BatchMatMul", a, nz_tensor(b) if row["b_nz"] == "1" else b, out, mode=mode)
    else:
        run(op.capitalize(), addend, a, b, scalar(beta), scalar(alpha), out, mode=mode)

    hf32 = target != "cpu" and op != "matmul" and a.dtype == f32 and mode in (1, 3)
    # That strategy does not use the cube, and so does not round.
    hf32 = hf32 and batchmm.plan(a, b, target=target, hf32=True).strategy != "to_mul"

    # Every element of a small case, and of any other, some rows and columns of every matrix.
    rows, columns = (sample(extent, extent if is_small(row) else 6) for extent in out.shape[-2:])
    a, b = a[..., rows, :], b[..., columns]
    a, b = ((as_hf32(x) if hf32 else x).astype(np.float64) for x in (a, b))
    exact, magnitude, terms = a @ b, abs(a) @ abs(b), a.shape[-1]
    if op == "addbmm":
        exact, magnitude, terms = exact.sum(0), magnitude.sum(0), terms * batch[0]
    with np.errstate(invalid="ignore"):
        exact, magnitude = alpha * exact, abs(alpha) * magnitude
        if addend is not None and beta != 0:
            term = beta * np.broadcast_to(addend, out.shape)[..., rows, :][..., columns].astype(
                np.float64
            )
            exact, magnitude = exact + term, magnitude + abs(term)
    assert_close(out[..., rows, :][..., columns], exact, magnitude, terms)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        pytest.param(name, row, id=f"{name}-line-{line}")
        for line, row in enumerate(ROWS, 2)
        if THINNING == 1 or (is_small(row) and line % THINNING == 0)
        for name in (["cpu", "950pr"] if is_small(row) else ["cpu"])
    ],
)
def test_a_row(environment, device, name, row):
    environment.setenv("BATCHMM_TARGET", name)
    a, b = (draw(row[x], DTYPES[row["dtype"]], row[f"trans_{x}"] == "1") for x in "ab")
    if row["op"] == "einsum":
        check_einsum(row, a, b)
    else:
        check_product(row, a, b, name)
