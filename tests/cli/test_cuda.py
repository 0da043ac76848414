import os

import numpy as np
import pytest


@pytest.fixture
def on_stand_in(monkeypatch):
    if not os.environ["STAND_IN_LIBRARY"]:
        pytest.skip("only a shared library can be replaced")
    monkeypatch.setenv("LD_PRELOAD", os.environ["STAND_IN_LIBRARY"])


@pytest.fixture
def without_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_planning_needs_no_gpu(batchmm, without_gpu):
    assert "H100 (assumed" in batchmm.succeed("plan 4000000x3x3 4000000x3x3 --target cuda")
    assert "cuBLAS, in 1 strided-batched call" in batchmm.succeed(
        "plan 4096x4096 4096x4096 --target cuda"
    )
    (gpu,) = batchmm.records("info --target cuda")
    assert (gpu["gpu"], gpu["present"]) == ("H100", 0)


def test_running_without_a_gpu_says_so_and_writes_nothing(batchmm, without_gpu):
    cause = "no NVIDIA GPU" if os.environ["HAS_CUDA"] == "1" else "-DBATCHMM_CUDA=ON"
    batchmm.refuse("run 8x8 8x8 --target cuda -o c.npy", cause)
    assert os.listdir() == []


def test_what_only_ascend_targets_have_is_refused(batchmm):
    for command in ("profile", "plan --tune", "plan --svg x.svg", "plan --set base_m=16"):
        batchmm.refuse(f"{command} 8x8 8x8 --target cuda", "Ascend", "the target is cuda")


def test_files_are_multiplied_on_the_gpu(multiply, on_stand_in):
    a, b, addend = (
        np.arange(np.prod(shape), dtype="f4").reshape(shape) % 7
        for shape in [(5, 4, 6), (6, 3), (4, 3)]
    )
    c = multiply(np.asfortranarray(a), b, "--target cuda --addend d.npy --beta 2", d=addend)
    np.testing.assert_array_equal(c, a @ b + 2 * addend)


@pytest.mark.parametrize("strategy", ["stream_k", "iter_batch", "base"])
@pytest.mark.parametrize("options", ["--dtype bf16 --out-dtype f32", "--dtype f64", "--tf32"])
def test_the_check_knows_the_gpus_arithmetic(batchmm, on_stand_in, strategy, options):
    command = "run 2x9x700 2x700x9 --target cuda --repeat 1 --beta 3 --bias"
    (row,) = batchmm.records(f"{command} --strategy {strategy} {options}")
    assert (row["gpu"], row["check"], row["checked"]) == ("stand-in", "passed", 162)
    assert row["tf32"] == (strategy == "base" and options == "--tf32")
    assert row["time_us"] > 0


def test_the_report_says_whose_time_it_is(batchmm, on_stand_in):
    assert "the GPU's mean over 20 warm, without copies" in batchmm.succeed(
        "run 3x3 3x3 --target cuda"
    )
