"""The GPU's benchmark, on small cases and the stand-in. Its times mean nothing here."""

import csv
import math
import os
import resource
from pathlib import Path

import pytest
import torch

import batchmm

CASES = """family,name,a,b,trans_a,trans_b,interleaved,dtypes
tiny,plain,20x3x3,20x3x3,0,0,0,f32 f64
tiny,column,20x4x4,20x4x1,0,0,0,f16
decode,folded,2x3x4x1x40,2x3x1x40x24,0,1,0,bf16
decode,heads,2x3x1x40,2x3x40x8,0,0,1,f32
attention,heads,2x3x5x8,2x3x8x5,0,1,1,f32
broadcast,a-shared,6x8,5x8x7,0,0,0,f32
broadcast,b-shared,5x6x8,8x7,1,0,0,f32
broadcast,two-sided,3x1x4x8,1x5x8x4,0,0,0,f32
broadcast,points,50x3,3x3,0,0,0,f32
shallow,outer,4x8x1,4x1x8,0,0,0,bf16
"""


@pytest.fixture
def run_race(stand_in, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "bench" / "cuda")
    import cases
    import cublas
    import gpu
    import race

    memory = torch.empty(512, dtype=torch.uint8)
    peer = cublas.Cublas(stand_in.library, memory[-memory.data_ptr() % 256 :])
    monkeypatch.setattr(cases, "DEVICE", "cpu")
    for name, value in [
        ("name", "stand-in"),
        ("open_cublas", peer),
        ("seconds", 1e-6),
        ("bytes_per_second", 1e9),
        ("flops_per_second", 1e12),
    ]:
        monkeypatch.setattr(gpu, name, lambda *_, value=value: value)
    (tmp_path / "cases.csv").write_text(CASES)
    monkeypatch.chdir(tmp_path)
    return lambda *options: race.main(["cases.csv", *options])


def test_every_contender_gets_every_layout_right(run_race, capsys):
    assert run_race("--strategies", "--csv", "times.csv") == 0
    report = capsys.readouterr().out
    assert "WRONG" not in report
    assert "Below 0.95x cuBLAS: none" in report
    with open("times.csv") as table:
        assert [row["cublas_us"] for row in csv.DictReader(table)] == ["1.0"] * 11


def test_random_cases_follow_their_seed_and_fit_a_gpu(run_race):
    from random_cases import draw_cases

    drawn = draw_cases(300, seed=1)
    assert drawn == draw_cases(300, seed=1) != draw_cases(300, seed=2)
    for case in drawn:
        a, b = ([int(extent) for extent in case.row[name].split("x")] for name in "ab")
        assert batchmm.plan(a, b, target="cuda").strategy
        assert math.prod(a) + math.prod(b) + max(a[0], b[0]) * a[1] * b[2] < 2e8


def test_a_name_stays_text_in_the_table(run_race):
    Path("cases.csv").write_text(CASES.replace("plain", "=1;=2"))
    assert run_race("--only", "=1", "--csv", "times.csv") == 0
    assert '"tiny","\'=1;=2",' in Path("times.csv").read_text()


@pytest.mark.usefixtures("capsys")
def test_a_failed_write_keeps_the_old_table(run_race):
    Path("times.csv").write_text("old")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            run_race("--only", "plain", "--csv", "times.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert sorted(os.listdir()) == ["cases.csv", "times.csv"]
    assert Path("times.csv").read_text() == "old"


def test_a_wrong_result_fails_the_race(run_race, monkeypatch, capsys):
    monkeypatch.setattr(batchmm, "matmul", lambda a, b, out: torch.matmul(a * 1.001, b, out=out))
    assert run_race("--only", "plain f32") == 1
    assert "WRONG: batchmm" in capsys.readouterr().out


def test_a_peers_error_does_not_end_the_race(run_race, monkeypatch, capsys):
    def refuse(a, b, out):
        raise RuntimeError("not supported")

    monkeypatch.setattr(torch, "matmul", refuse)
    assert run_race("--only", "plain") == 0
    assert capsys.readouterr().out.count("WRONG: torch") == 2
