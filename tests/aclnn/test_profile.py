"""The table that BATCHMM_PROFILE names."""

import csv
import json
import os
import subprocess

import numpy as np
import pytest
from acl import Call, bf16, f16, lib, message, nz_tensor, run, scalar, tensor_list, unwritten, whole


@pytest.mark.parametrize("name", ["cpu", "950pr"])
def test_the_command_reads_each_call_back(environment, tmp_path, name):
    table = tmp_path / "calls.csv"
    environment.setenv("BATCHMM_TARGET", name)
    environment.setenv("BATCHMM_PROFILE", str(table))
    assert lib.aclInit(None) == lib.aclrtSetDevice(0) == 0
    a, b, out = (
        whole((4, 30, 64), f16),
        whole((4, 48, 64), f16).swapaxes(1, 2),
        unwritten((4, 30, 48), f16),
    )
    Call("BatchMatMul", a, b, out, mode=0)
    repeated = Call("BatchMatMul", a, b, out, mode=0)
    lib.aclSetAclOpExecutorRepeatable(repeated.executor)
    assert repeated.run() == repeated.run() == 0
    run("BatchMatMulWeightNz", a, nz_tensor(b), out, mode=0)
    run("InplaceBaddbmm", out, a, b.astype(bf16), scalar(-0.5), scalar(np.inf), mode=1)
    run("InplaceAddbmm", out[0], a, b, scalar(1), scalar(1), mode=0)
    run("Einsum", tensor_list(a[0, 0], a[0, 1]), b"i,j->ij", unwritten((64, 64), f16))

    with open(table, newline="") as file:
        rows = list(csv.DictReader(file))
    names = [
        "BatchMatMul",
        "BatchMatMul",
        "BatchMatMulWeightNz",
        "InplaceBaddbmm",
        "InplaceAddbmm",
        "Einsum",
    ]
    assert [row["name"] for row in rows] == [f"aclnn{name}" for name in names]
    assert (rows[0]["a"], rows[0]["b"], rows[0]["trans_b"]) == ("4x30x64", "4x64x48", "1")
    assert (rows[2]["b_nz"], rows[3]["hf32"], rows[4]["sum_batch"]) == ("1", "1", "1")
    assert all(cell for row in rows for cell in row.values())

    def profile(*options):
        command = [os.environ["BATCHMM"], "profile", "--cases", table, "--json", *options]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    for row, again, tuned in zip(rows, profile(), profile("--tune"), strict=True):
        assert (row["strategy"], row["times"]) == (again["strategy"], "predicted")
        assert float(f"{float(row['kernel_us']):.4g}") == again["kernel_us"]  # It prints 4 digits.
        assert tuned["kernel_us"] <= again["kernel_us"]


@pytest.mark.parametrize(
    ("path", "cause"), [("/dev/full", "No space"), ("missing/calls.csv", "No such")]
)
def test_a_table_that_cannot_be_written(environment, tmp_path, path, cause):
    environment.setenv("BATCHMM_PROFILE", str(tmp_path / path))
    assert lib.aclInit(None) == 100000
    assert "cannot write BATCHMM_PROFILE" in message() and cause in message()
