"""The thread count and the instruction set follow the process's surroundings."""

import json
import os
import re
import subprocess

import numpy as np
import pytest


def environment(**settings):
    ours = ("OMP_NUM_THREADS", "BATCHMM_ISA")
    return {name: value for name, value in os.environ.items() if name not in ours} | settings


def info(batchmm, preexec_fn=None, **settings):
    output = batchmm.succeed("info --json", env=environment(**settings), preexec_fn=preexec_fn)
    return json.loads(output)


def test_threads_follow_omp_num_threads(batchmm):
    assert info(batchmm, OMP_NUM_THREADS="1")["threads"] == 1
    assert info(batchmm, OMP_NUM_THREADS="5")["threads"] == 5


def test_threads_follow_the_affinity(batchmm):
    one_cpu = {min(os.sched_getaffinity(0))}
    assert info(batchmm, lambda: os.sched_setaffinity(0, one_cpu))["threads"] == 1


def test_fewer_threads_than_planned_do_all_the_work(batchmm):
    for shapes in ("300x300 300x300", "16x90000 90000x16"):
        output = batchmm.succeed(
            f"run {shapes} --threads 4 --repeat 0 --json", env=environment(OMP_THREAD_LIMIT="2")
        )
        assert json.loads(output)["check"] == "passed"


def test_the_instruction_set_can_be_capped(batchmm):
    assert info(batchmm, BATCHMM_ISA="portable")["isa"] == "portable"
    assert info(batchmm, BATCHMM_ISA="avx512_bf16")["isa"] == info(batchmm)["isa"]
    batchmm.refuse("info", "BATCHMM_ISA", "'sse9'", env=environment(BATCHMM_ISA="sse9"))


@pytest.mark.parametrize(("cpu", "isa"), [("qemu64", "portable"), ("Haswell", "avx2")])
@pytest.mark.parametrize("dtype", ["f32", "f64", "bf16", "f16"])
def test_an_older_cpu_gives_the_same_bits(batchmm, cpu, isa, dtype):
    if os.environ["SANITIZERS"] != "":
        pytest.skip("QEMU cannot map AddressSanitizer's shadow")
    version = subprocess.check_output(["qemu-x86_64", "--version"], text=True)
    if isa == "avx2" and [int(part) for part in re.findall(r"\d+", version.split()[2])] < [7, 2]:
        pytest.skip("QEMU emulates AVX2 from 7.2")
    arguments = f"run 3x19x301 3x301x21 --dtype {dtype} --alpha 0.3 --bias --repeat 0 --json -o"
    batchmm.succeed(f"{arguments} native.npy")
    emulated = subprocess.run(
        ["qemu-x86_64", "-cpu", cpu, batchmm.path, *arguments.split(), "emulated.npy"],
        env=environment(),
        capture_output=True,
        check=True,
        timeout=300,
    )
    assert json.loads(emulated.stdout)["isa"] == isa
    assert np.load("emulated.npy").tobytes() == np.load("native.npy").tobytes()
