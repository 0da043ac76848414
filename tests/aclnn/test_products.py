"""BatchMatMul, Baddbmm, Addbmm and Einsum."""

from ctypes import byref, c_int8, c_uint64, c_void_p
from itertools import product

import numpy as np
import pytest
from acl import (
    INNER_NULLPTR,
    NCL,
    NULLPTR,
    NZ,
    RUNTIME,
    Call,
    address,
    assert_same,
    bf16,
    describe,
    f16,
    f32,
    fractals,
    lib,
    message,
    nz_tensor,
    refusal,
    run,
    scalar,
    tensor,
    tensor_list,
    unwritten,
    whole,
)

FLOATS = [f16, bf16, f32]
A, B = whole((2, 3, 20)), whole((2, 20, 5))
ONE = scalar(1)


def bmm(a, b, dtype=f32, mode=0):
    out = unwritten(
        (np.broadcast_shapes(a.shape[:1], b.shape[:1])[0], a.shape[1], b.shape[2]), dtype
    )
    run("BatchMatMul", a, b, out, mode=mode)
    return out


def added(name, addend, a, b, beta, alpha, dtype=f32):
    out = unwritten((a.shape[0], a.shape[1], b.shape[2])[name == "Addbmm" :], dtype)
    run(name, addend, a, b, scalar(beta), scalar(alpha), out, mode=0)
    return out


def single(value, dtype=f32):
    return np.full((1, 1, 1), value, dtype)


def test_every_mix_of_dtypes(target):
    addend = whole((3, 5))
    for a, b, c, out in product(FLOATS, repeat=4):
        operands = addend.astype(c), A.astype(a), B.astype(b)
        assert_same(bmm(*operands[1:], out, mode=2), A @ B)
        assert_same(added("Baddbmm", *operands, 2, -3, out), 2 * addend - 3 * (A @ B))
        assert_same(added("Addbmm", *operands, 2, -3, out), 2 * addend - 3 * (A @ B).sum(0))


@pytest.mark.parametrize("mode", range(5))
def test_what_each_mode_rounds(target, mode):
    # A tie at 10 fraction bits, which f16 rounds down and HF32 up.
    tie = np.full((1, 16, 16), 1 + 2**-11, f32)
    rounded = 1 if mode == 2 else 1 + 2**-10 if mode in (1, 3) and target != "cpu" else 1 + 2**-11
    for dtype in FLOATS:
        assert_same(bmm(tie, np.eye(16, dtype=dtype)[None], mode=mode), np.full(tie.shape, rounded))
    assert bmm(single(2**20, bf16), single(1, bf16), mode=mode) == 2**20
    assert bmm(single(2**20, bf16), single(1, f16), mode=mode) == (np.inf if mode == 2 else 2**20)


def test_the_result_is_rounded_once(target):
    # 90000 overflows f16, and 257 has no bf16.
    large = single(300, f16)
    assert bmm(large, large) == bmm(large.astype(f32), large, mode=2) == 90000
    assert_same(bmm(large, large, bf16), single(90000))
    assert added("Baddbmm", single(-60000, f16), large, large, 1, 1, f16) == 30000
    parts = np.array([256, 1, 1], bf16).reshape(3, 1, 1)
    assert added("Addbmm", np.zeros(1, bf16), parts, single(1, bf16), 1, 1, bf16) == 258


def test_views_and_broadcasts(target):
    a = whole((3, 25, 7), f16)[1:, 2:22, ::2].swapaxes(1, 2)
    b = np.broadcast_to(whole((1, 20, 1), f16), (1, 20, 5))
    for dtype in (f16, bf16):
        memory = unwritten((5, 2, 9), dtype)
        out = memory[:, :, 1::2].transpose(1, 2, 0)
        run("BatchMatMul", tensor(a, NCL), b, out, mode=0)
        assert_same(out, a @ b)
        assert np.isnan(memory[:, :, ::2]).all()
    assert_same(bmm(A[:1], B), A[:1] @ B)
    for shape in [(), (5,), (3, 1), (2, 1, 5)]:
        addend = np.array(whole(shape, f16))
        assert_same(added("Baddbmm", addend, A, B[:1], 1, 1), addend + A @ B[:1])
    assert_same(added("Addbmm", whole((5,)), A[:1], B, 1, 1), whole((5,)) + (A[:1] @ B).sum(0))


@pytest.mark.parametrize("dtype", FLOATS)
def test_in_place(target, dtype):
    for name, result in [("InplaceBaddbmm", A @ B), ("InplaceAddbmm", (A @ B).sum(0))]:
        out = whole(result.shape, dtype)
        expected = 2 * out.astype(f32) + result
        run(name, out, A.astype(f16), B.astype(f16), scalar(2), ONE, mode=0)
        assert_same(out, expected)
        assert "selfRef" in refusal(name, out[..., :1], A, B, ONE, ONE, mode=0)


def test_zeros_for_alpha_and_beta(target):
    nan, one = single(np.nan), single(1)
    assert (
        added("Baddbmm", nan, one, one, 2**-23, 1) == added("Addbmm", nan[0], one, one, 0, 1) == 1
    )
    assert np.isnan(added("Baddbmm", nan, one, one, 2**-22, 1))
    assert np.isnan(added("Addbmm", nan[0], one, one, 2**-23, 1))
    assert np.isnan(added("Baddbmm", one, nan, one, 1, 0))
    assert added("Addbmm", one[0], nan, one, 3, 0) == 3
    assert added("Addbmm", nan[0], nan, one, 0, 0) == 0


def test_scalars_of_every_dtype(device):
    values = [f16(1.5), bf16(-2), np.float64(0.25), np.bool(True), np.uint8(200), np.int8(-3)]
    for value in [*values, np.int16(-300), np.int32(70000), np.int64(2**40)]:
        assert added("Baddbmm", single(0), single(1), single(1), 0, value) == float(value)
    bad = scalar(np.complex64(1))
    assert "alpha has the dtype 16" in refusal("Baddbmm", A @ B, A, B, ONE, bad, A @ B, mode=0)


def test_empty_tensors(target):
    addend = whole((3, 5))
    for a, b in [(A[:0], B[:0]), (A[:0], B[:1]), (A[:1], B[:0]), (A[:, :0], B), (A, B[..., :0])]:
        assert bmm(a, b).shape == (a @ b).shape
    assert_same(bmm(A[:1, :, :0], B[:, :0]), np.zeros((2, 3, 5)))
    assert_same(added("Baddbmm", addend, A[..., :0], B[:, :0], 2, np.inf), [2 * addend] * 2)
    assert_same(added("Addbmm", addend, A[:0], B[:0], 2, 1), 2 * addend)
    assert added("Addbmm", addend[:0], A[:, :0], B, 1, 1).shape == (0, 5)
    assert "only one of them is empty" in refusal(
        "Baddbmm", single(1), A[:0], B[:0], ONE, ONE, (A @ B)[:0], mode=0
    )


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("dtype", [f16, bf16])
def test_weights_in_nz(target, dtype, transposed):
    for batch, k, n in [(2, 20, 37), (1, 32, 16), (2, 2, 2)]:
        a, b = whole((2, 3, k)), whole((batch, k, n))
        weight = nz_tensor(b.astype(dtype), transposed)
        for name, a_dtype, out_dtype in [
            ("BatchMatMulWeightNz", dtype, dtype),
            ("BatchMatMulWeightNz", dtype, f32),
            ("BatchMatMul", f32, f16),
        ]:
            out = unwritten((2, 3, n), out_dtype)
            run(name, a.astype(a_dtype), weight, out, mode=0)
            assert_same(out, a @ b)


def test_what_nz_refuses():
    a, b, out = A.astype(f16), B.astype(f16), (A @ B).astype(f16)
    stored = fractals(b)
    for arguments, cause in [
        ((a, b, out), "must be FRACTAL_NZ"),
        ((A, nz_tensor(b), out), "self has the dtype FLOAT"),
        ((a.astype(bf16), nz_tensor(b), out), "self is BF16, but mat2 is FLOAT16"),
        ((a, nz_tensor(b), out.astype(bf16)), "out is BF16"),
        ((a[..., :1], nz_tensor(b[:, :1]), out), "neither K nor N may be 1"),
        ((a, nz_tensor(b[..., :1]), out[..., :1]), "neither K nor N may be 1"),
        (
            (a, describe(b.shape, f16, address(stored), format=NZ, storage=[stored.size]), out),
            "rank 5",
        ),
        (
            (a, describe(b.shape, f16, address(stored), format=NZ, storage=[2, 2, 1, 16, 16]), out),
            "2x1x2x16x16",
        ),
        ((nz_tensor(a), nz_tensor(b), out), "self may not be FRACTAL_NZ"),
        ((a, nz_tensor(b), nz_tensor(out)), "out may not be FRACTAL_NZ"),
    ]:
        assert cause in refusal("BatchMatMulWeightNz", *arguments, mode=0)


def test_what_products_refuse():
    out = A @ B
    for arguments, cause in [
        ((A[0], B, out), "self is 3x20, but must have rank 3"),
        ((A, B[:, 1:], out), "their K differs"),
        ((A, whole((3, 20, 5)), out), "do not broadcast"),
        ((A, B, out[:1]), "out is 1x3x5, but must be 2x3x5"),
        ((A, B.astype(np.float64), out), "mat2 has the dtype DOUBLE"),
        ((A, B, np.broadcast_to(out[:1], out.shape)), "overlaps itself"),
        ((A, B, np.broadcast_to(out[:1].astype(f16), out.shape)), "overlaps itself"),
    ]:
        assert cause in refusal("BatchMatMul", *arguments, mode=0)
    for mode in (-1, 5):
        assert f"cubeMathType is {mode}" in refusal("BatchMatMul", A[:0], B[:0], out[:0], mode=mode)
    for name, (addend, a, b, c), cause in [
        ("Baddbmm", (out, A[:1], B, out), "only batch2 may broadcast"),
        ("Baddbmm", (out[:, :2], A, B, out), "does not broadcast to 2x3x5"),
        ("Baddbmm", (out[None], A, B, out), "rank 0 to 3"),
        ("Baddbmm", (out, A, B, tensor(out, NCL)), "but out has 47"),
        ("Addbmm", (out[:1], A, B, out[0]), "rank 0 to 2"),
        ("Addbmm", (out[0], A, tensor(B, NCL), out[0]), "but batch2 has 47"),
        ("Addbmm", (out[0], A, B, out), "must be 3x5"),
    ]:
        assert cause in refusal(name, addend, a, b, scalar(0), scalar(0), c, mode=0)


def test_a_null_wins_over_any_other_fault():
    for name, arguments, mode in [
        ("BatchMatMul", [A, A, A], 9),
        ("BatchMatMulWeightNz", [A, A, A], 9),
        ("Baddbmm", [A, A, A, ONE, ONE, A], 9),
        ("Addbmm", [A, A, A, ONE, ONE, A], 9),
        ("InplaceBaddbmm", [A, A, A, ONE, ONE], 9),
        ("InplaceAddbmm", [A, A, A, ONE, ONE], 9),
        ("Einsum", [tensor_list(A), b"?", A], None),
        ("NpuFormatCast", [A, A], None),
        ("TransMatmulWeight", [A], None),
    ]:
        for place in range(len(arguments)):
            spoiled = [*arguments[:place], None, *arguments[place + 1 :]]
            assert "is null" in refusal(name, *spoiled, mode=mode, status=NULLPTR)
    refusal("Einsum", tensor_list(A, None, A), b"?", A, status=NULLPTR)
    for results in [(None, byref(c_void_p())), (byref(c_uint64()), None)]:
        assert (
            lib.aclnnBatchMatMulGetWorkspaceSize(*map(tensor, (A, A, A)), c_int8(0), *results)
            == NULLPTR
        )


@pytest.mark.parametrize(
    ("equation", "a", "b"),
    [
        ("bhid,bhijd->bhij", (2, 3, 4, 9), (2, 3, 4, 5, 9)),
        ("i,j->ij", (7,), (20,)),
        ("bqhd, bkhd -> bhqk", (2, 5, 3, 8), (2, 6, 3, 8)),
        ("...ij,jk", (2, 3, 4), (4, 5)),
        ("i,i->", (9,), (9,)),
    ],
)
def test_einsum(target, equation, a, b):
    for dtype in (f16, f32, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64):
        scale = 1 if dtype in (f16, f32) else 3001
        x, y = (
            (whole(a, np.int64) * scale).astype(dtype),
            whole((*b, 2), np.int64).astype(dtype)[..., 1],
        )
        expected = np.einsum(equation, x, y)
        out = np.full(expected.shape, 77, dtype)
        run("Einsum", tensor_list(x, y), equation.encode(), out)
        np.testing.assert_array_equal(out, expected)


def test_what_einsum_refuses():
    x, out = whole((4,)), whole((4, 4))
    for inputs, equation, output, cause in [
        ((x, x, x), "i,j->ij", out, "3 members"),
        ((x, x), "i,j->ik", out, "index 'k'"),
        ((x, x), "ab,j->aj", out, "1 axes"),
        ((x, x), "i,j->ij", out[:3], "must be 4x4"),
        ((x, x[:0]), "i,j->ij", out[:, :0], "no empty tensor"),
        ((x, x.astype(f16)), "i,j->ij", out, "tensors[1] is FLOAT16"),
        ((x.astype(bf16), x.astype(bf16)), "i,j->ij", out.astype(bf16), "dtype BF16"),
        ((tensor(x, NCL), x), "i,j->ij", out, "must be ND"),
        (
            (whole((2, 2, 2, 3)), whole((1, 2, 2, 4, 3))),
            "wxyz,wxyZz->wxyZ",
            whole((2, 2, 2, 4)),
            "must be 2x2x2x4x3",
        ),
    ]:
        assert cause in refusal("Einsum", tensor_list(*inputs), equation.encode(), output)


def test_a_product_that_the_chip_cannot_plan(environment):
    environment.setenv("BATCHMM_TARGET", "950pr")
    a, b, out = (describe(shape, f16, None) for shape in [(1, 1, 2**31), (1, 2**31, 1), (1, 1, 1)])
    assert "needs K" in refusal("BatchMatMul", a, b, out, mode=0, status=INNER_NULLPTR)


def test_an_einsum_with_more_batch_axes_than_the_chip_has(environment):
    environment.setenv("BATCHMM_TARGET", "950pr")
    x = whole((3,) * 7)[(slice(2),) * 7]
    inputs, out = tensor_list(x, x), unwritten((2,) * 7)
    assert "batch levels" in refusal(
        "Einsum", inputs, b"abcdefg,abcdegh->abcdefh", out, status=INNER_NULLPTR
    )


def test_a_product_that_is_too_large_for_the_model(environment, device):
    environment.setenv("BATCHMM_TARGET", "950pr")
    a, out = np.broadcast_to(single(1, f16), (2**18, 512, 512)), unwritten((512, 512))
    call = Call("Addbmm", out, a, a, scalar(0), ONE, out, mode=0)
    assert call.run() == RUNTIME
    assert "of the chip's" in message() and np.isnan(out).all()
