"""Planning for Ascend chips: options, chip files, tiling keys, pictures and tables of shapes."""

import csv
import io
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from tables import read_csv

PLANS = Path(__file__).parents[1] / "data" / "ascend-plans.csv"
SCORES = "plan 64x197x64 64x64x197 --dtype f16 --trans-b"
LONG_SUM = "plan 1x1x31x27504 1x1x27504x5 --dtype bf16 --target 950pr"


def as_cells(record):
    return {field: "" if value is None else str(value) for field, value in record.items()}


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_table_of_known_plans_is_reproduced(batchmm, form):
    expected = read_csv(PLANS.read_text())
    output = batchmm.succeed(["plan", "--cases", PLANS, *(["--json"] if form == "json" else [])])
    if form == "json":
        rows = [as_cells(json.loads(line)) for line in output.splitlines()]
    else:
        rows = read_csv(output)
    assert len(rows) == len(expected) == 3000
    for row, known in zip(rows, expected, strict=True):
        assert {column: row[column] for column in known} == known


def test_no_field_is_given_twice(batchmm):
    Path("t.csv").write_text("a,b\n8x8,8x8\n")
    titles = batchmm.succeed("plan --cases t.csv --target 950pr").splitlines()[0].split(",")
    assert len(titles) == len(set(titles))


def test_options_reach_the_planner(batchmm):
    (plain,) = batchmm.records(LONG_SUM)
    assert (plain["strategy"], plain["window"]) == ("stream_k", None)
    assert batchmm.records(f"{LONG_SUM} --determinism 2")[0]["strategy"] != "stream_k"
    assert batchmm.records(f"{LONG_SUM} --legacy-api")[0]["tiling_key"] != plain["tiling_key"]
    assert batchmm.records(f"{SCORES} --target 950pr --b-nz")[0]["b_nz"] == 1
    assert batchmm.records("plan 8x8 8x8 --target 950PR --hf32")[0]["hf32"] == 1


def test_options_of_the_reserved_platform(batchmm):
    large = "plan 2x128x8192 2x8192x8192 --dtype f16 --target dav-resv"
    (plain,) = batchmm.records(large)
    (changed,) = batchmm.records(f"{large} --shift 7 --l2-bypass")
    assert (plain["shift"], changed["shift"]) == (42, 7)
    assert plain["l2_bypass"] == 0 != changed["l2_bypass"]


def test_interleaved_is_as_the_column(batchmm):
    Path("t.csv").write_text("a,b,interleaved\n4096x16x16,4096x16x16,1\n")
    (row,) = batchmm.records("plan --cases t.csv --target 950pr")
    small = "plan 4096x16x16 4096x16x16 --target 950pr"
    (dense,), (view,) = batchmm.records(small), batchmm.records(f"{small} --interleaved")
    assert row["strategy"] == view["strategy"] != dense["strategy"]


def test_columns_win_over_options_and_strategy_forces_nothing(batchmm):
    Path("t.csv").write_text(
        "a,b,Chip,HF32,B NZ,strategy,force\n"
        "64x64,64x64,950PR-28,no,1,k_zero,\n"
        "64x64,64x64,,,,,base\n"
    )
    records = batchmm.records("plan --cases t.csv --target 950pr --hf32 --dtype f16")
    assert [(r["chip"], r["b_nz"]) for r in records] == [("950pr-28", 1), ("950pr", 0)]
    assert [r["strategy"] for r in records] != ["k_zero", "base"]
    assert records[1]["strategy"] == "base"


def test_csv_stays_rectangular_when_targets_mix(batchmm):
    Path("t.csv").write_text("a,b,chip\n8x8,8x8,950pr\n8x8,8x8,cpu\n8x8,8x8,950pr-28\n")
    result = batchmm("plan --cases t.csv")
    assert result.returncode == 2
    assert result.stderr.startswith(b"batchmm: t.csv, line 3: ")
    rows = list(csv.reader(io.StringIO(result.stdout.decode())))
    assert [len(row) for row in rows] == [len(rows[0])] * 3
    assert len(batchmm.records("plan --cases t.csv")) == 3


def test_aligned_columns_show_the_key_and_the_cores(batchmm):
    Path("t.csv").write_text("a,b,dtype\n1x1x31x27504,1x1x27504x5,bf16\n")
    titles, row = batchmm.succeed("plan --cases t.csv --target 950pr --columns").splitlines()
    cells = dict(zip(titles.split()[1:], row.split(), strict=True))
    assert (cells["tiling_key"], cells["cores"], cells["core_use"]) == ("4098", "32", "100%")


def test_a_described_chip_plans_as_the_built_in_one(batchmm):
    description = batchmm.succeed("info --target 950pr-28 --json")
    Path("copy.json").write_text(description, encoding="utf-8-sig")
    (copied,) = batchmm.records(f"{SCORES} --target copy.json")
    (built_in,) = batchmm.records(f"{SCORES} --target 950pr-28")
    assert {**copied, "target": ""} == {**built_in, "target": "", "chip": "copy.json"}
    listed = batchmm.succeed("info --target 950pr-28").splitlines()
    assert [line.split()[0] for line in listed] == list(json.loads(description))


@pytest.mark.parametrize(
    "named, shown",
    [({}, "Mine.json"), ({"name": "950PR"}, "Mine.json"), ({"name": "-a|=b"}, "'-a|=b")],
)
def test_a_described_chips_results_plan_again_for_it(batchmm, named, shown):
    Path("chips").mkdir()
    half = {"base": "950pr", "cube_cores": 16, "vector_cores": 32}
    Path("chips/Mine.json").write_text(json.dumps(half | named))
    Path("t.csv").write_text("a,b\n80x64x64,80x64x64\n")
    first = batchmm.succeed("plan --cases t.csv --target chips/Mine.json")
    assert read_csv(first)[0]["chip"] == shown
    assert "|" not in shown or f'"{shown}"' in first
    Path("t.csv").write_text(first)
    assert batchmm.succeed("plan --cases t.csv --target chips/Mine.json") == first


@pytest.mark.parametrize(
    "name, shown",
    [
        ("芯片😀".encode(), "芯片😀"),
        ("芯".encode("gbk")[1:] + b"x\xe8\x8a", "\ufffdx\ufffd\ufffd"),
        ("a\uffffb".encode(), "a\ufffdb"),
        (b"a\xed\xa0\x80", "a\ufffd"),
    ],
)
def test_a_picture_is_well_formed_whatever_a_chips_file_is_called(batchmm, name, shown):
    file = os.fsdecode(name + b".json")
    Path(file).write_text('{"base": "950pr"}')
    assert batchmm([*SCORES.split(), "--target", file, "--svg", "p.svg"]).returncode == 0
    assert shown in "".join(ElementTree.parse("p.svg").getroot().itertext())


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "not JSON"),
        ('{"base": "950pr",}', "line 1, column 18"),
        ('{"l1_bytes": 1e999}', "1e999"),
        ("[1]", "one JSON object"),
        ("7", "one JSON object"),
        ('{"l1_bytes": null}', "'l1_bytes' must be"),
        ('{"l1_bytes": [1]}', "'l1_bytes' must be"),
        ('{"l1_bytes": {"size": 1}}', "'l1_bytes' must be"),
        ('{"base": "950pr", "base": "950pr"}', "'base' is given twice"),
        ('{"base": "950pr", "l1_bytes": -1}', "l1_bytes"),
        ('{"base": "950pr", "l1_bytes": 18446744073709551615}', "l1_bytes"),
        ('{"base": "950pr", "name": 3}', "name"),
        ('{"base": "950pr", "colour": "red"}', "colour"),
    ],
)
def test_a_bad_chip_file_gets_one_line(batchmm, content, cause):
    Path("chip.json").write_text(content)
    Path("t.csv").write_text("a,b\n8x8,8x8\n9x9,9x9\n")
    batchmm.refuse("plan --cases t.csv --target chip.json", "chip.json", cause)


def test_a_key_is_decoded_from_decimal_or_hex(batchmm):
    (decoded,) = batchmm.records("plan --key 4098")
    assert decoded["strategy"] == "stream_k"
    assert batchmm.records("plan --key 0x1002") == batchmm.records("plan --key 04098") == [decoded]
    assert "stream_k" in batchmm.succeed("plan --key 0X1002")


def test_the_picture_is_written_beside_the_plan(batchmm):
    plan = batchmm.succeed(f"{SCORES} --target 950pr")
    assert batchmm.succeed(f"{SCORES} --target 950pr --svg cores.svg") == plan
    assert ElementTree.parse("cores.svg").getroot().tag.endswith("svg")
    piped = batchmm(f"{SCORES} --target 950pr --svg -")
    assert (piped.stdout, piped.stderr.decode()) == (Path("cores.svg").read_bytes(), plan)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("run --cases t.csv", "line 2: A: 100000000x100000000 of f32 takes 40 PB"),
        ("run 2x2 2x2 --card", "only an Ascend target runs on a card"),
        ("run 2x2 2x2 --target 950pr --card", "NPU_ARCH"),
        ("plan 2x2 2x2 --target absent.json", "No such file"),
        ("plan 2x2 2x2 --target 950pr --dtype f64", "f64"),
        ("plan 2x2 2x2 --target 950pr --determinism -1", "--determinism"),
        ("plan a.npy 2x2 --interleaved", "--interleaved"),
        ("plan 2x2 2x2 --svg old.svg", "--svg"),
        ("plan 2x2 2x2 --target 950pr --svg absent/new.svg", "absent/new.svg"),
        ("plan --cases t.csv --svg old.svg", "--svg"),
        ("plan 2x2 2x2 --key 4098", "--key"),
        ("plan --key 0x", "'0x'"),
        ("plan --key=-2", "'-2'"),
        ("plan --key 99999999999999999999", "63 bits"),
        ("plan --key 0x7fffffffffffffff", "key"),
        ("info --target abacus", "abacus"),
    ],
)
def test_bad_arguments(batchmm, arguments, cause):
    np.save("a", np.ones((2, 2), "f4"))
    Path("t.csv").write_text("a,b,chip\n100000000x100000000,100000000x1,950pr\n")
    Path("old.svg").write_text("old")
    batchmm.refuse(arguments, cause)
    assert Path("old.svg").read_text() == "old"
