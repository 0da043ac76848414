"""Products on the device model, compared with NumPy's."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from arrays import from_bf16, integers
from numpy.testing import assert_array_equal

ON_MODEL = "--target 950pr"
SMALL = f"run 3x40x70 3x70x50 {ON_MODEL}"


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32"])
@pytest.mark.parametrize("nz", ["", "--b-nz"])
@pytest.mark.parametrize("transposed", [False, True])
def test_every_type_and_form_of_b(multiply, dtype, nz, transposed):
    a, b = integers(3, 37, 21), integers(3, 21, 45)
    stored, flag = (b.swapaxes(1, 2).copy(), "--trans-b") if transposed else (b, "")
    c = multiply(a, stored, f"{ON_MODEL} --dtype {dtype} {nz} {flag}")
    assert_array_equal(from_bf16(c) if dtype == "bf16" else c, a @ b)


@pytest.mark.parametrize("batch", [(), (1,), (3,)])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("k, n", [(21, 45), (21, 1), (1, 45)])
def test_a_fortran_order_file_becomes_nz_too(multiply, batch, transposed, k, n):
    a, b = integers(3, 37, k), integers(*batch, k, n)
    stored, flag = (b.swapaxes(-1, -2), "--trans-b") if transposed else (b, "")
    c = multiply(a, np.asfortranarray(stored), f"{ON_MODEL} --dtype f16 --b-nz {flag}")
    assert_array_equal(c, a @ b)


def test_the_whole_epilogue(multiply):
    a, b, addend, bias = integers(4, 20, 33), integers(33, 24), integers(20, 24), integers(24)
    options = "--sum-batch --alpha 0.5 --beta -2 --addend addend.npy --bias-file bias.npy"
    c = multiply(a, b, f"{ON_MODEL} {options}", addend=addend, bias=bias)
    assert_array_equal(c, 0.5 * (a @ b).sum(0) - 2 * addend + bias)


@pytest.mark.parametrize("options", ["--tune", "--strategy asw_basic --set base_m=16"])
def test_a_changed_plan_gives_the_same_product(multiply, options):
    a, b = integers(33, 100, 64), integers(33, 64, 100)
    assert_array_equal(multiply(a, b, f"--target 950pr-28 --dtype f16 {options}"), a @ b)


def test_random_data_passes_the_check_in_every_order_of_summation(batchmm):
    Path("t.csv").write_text(
        "a,b,dtypes,out_dtype,force,hf32,bias,alpha,beta,sum_batch\n"
        "2x8x9001,2x9001x8,f32 f16 bf16,f32,asw_basic,,1\n"
        "8x9001,9001x8,f32 f16 bf16,f32,stream_k\n"
        "8x9001,9001x8,f32,,base\n"
        "2x20x300,2x300x20,f32,,,1,1\n"
        "200x20x1,200x1x20,f32 f16 bf16,,to_mul,1\n"
        "2x20x0,2x0x20,f32 f16\n"
        "5x7x20x100,7x100x20,f32 f16 bf16,f32,,,1,0.3,-1.7,1\n"
    )
    records = batchmm.records(f"run --cases t.csv {ON_MODEL}")
    assert [record["check"] for record in records] == ["passed"] * 16


def test_the_models_own_time_is_kept_apart_from_the_prediction(batchmm):
    (record,) = batchmm.records(SMALL)
    (profile,) = batchmm.records("profile 3x40x70 3x70x50")
    assert record["predicted_kernel_us"] == profile["kernel_us"]
    assert (record["ran_on"], record["warm_runs"]) == ("model", 0)
    assert record["host_seconds"] > 0
    assert not {"time_us", "gflops", "gb_per_s"} & set(record)
    assert batchmm.records(f"{SMALL} --repeat 2")[0]["warm_runs"] == 2

    lines = dict(line.split(maxsplit=1) for line in batchmm.succeed(SMALL).splitlines())
    assert list(lines) == ["product", "strategy", "cores", "kernel", "model", "check"]
    assert f"predicted {profile['kernel_us']:.3f} us" in lines["kernel"]
    assert "not the chip's time" in lines["model"]


def test_a_described_chip_runs(batchmm):
    Path("chip.json").write_text('{"base": "950pr", "l1_bytes": 262144}')
    assert batchmm.records("run 40x70 70x50 --target chip.json")[0]["check"] == "passed"


def test_a_wrong_result_exits_1(idle_batchmm):
    result = idle_batchmm(f"{SMALL} --json")
    assert (result.returncode, json.loads(result.stdout)["check"]) == (1, "failed")


@pytest.mark.parametrize("problem", ["2x2 2x2 -o c.npy", "--cases t.csv"])
def test_a_kernel_fault_exits_1(idle_batchmm, problem):
    Path("t.csv").write_text("a,b\n2x2,2x2\n")
    result = idle_batchmm(f"run {problem} {ON_MODEL}", env={**os.environ, "IDLE_FAULT": "1"})
    assert (result.returncode, result.stdout) == (1, b"")
    assert result.stderr.endswith(b"planted fault\n")
    assert not Path("c.npy").exists()
