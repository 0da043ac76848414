"""Predictions, set tilings and tuning. No test depends on what the model's constants are."""

import itertools
import json
import statistics
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
from tables import read_csv

PROBLEM = "33x256x256 33x256x256 --dtype f16"
PROFILE = f"profile {PROBLEM}"
COMMANDS = ["plan", "run", "profile"]
SHAPES = "name,a,b,dtype\nodd,33x256x256,33x256x256,f16\nsmall,8x100x64,64x100,bf16\n"
MEASURED = (
    "name,a,b,dtype,force,set,first_launch,measured_kernel_us,measured_mac_us,source\n"
    "one,64x256,256x9000,bf16,a_full_load,base_m=256 base_n=256,1,12.5,0.85,made up\n"
    "two,512x512,512x512,f16,,,,20,,\n"
    "three,300x64,64x300,f16,,,,3,N/A,\n"
    "four,64x64,64x64,f16,,,,,,\n"
)


def table(batchmm, arguments, content):
    """What the command prints for a table, on standard output and on standard error."""
    Path("t.csv").write_text(content)
    result = batchmm(f"{arguments} --cases t.csv")
    assert result.returncode == 0
    return result.stdout.decode(), result.stderr.decode()


def test_the_record_is_the_plans_and_the_profiles(batchmm):
    (record,) = batchmm.records(PROFILE)
    (plan,) = batchmm.records(f"plan {PROBLEM} --target 950pr")
    assert {field: record[field] for field in plan} == plan
    assert record["times"] == "predicted"
    assert 0 < record["mac_us"] < record["kernel_us"] == round(record["kernel_us"], 3)
    assert record["l0c_to_gm_bytes"] + record["ub_to_gm_bytes"] == 33 * 256 * 256 * 2
    text = batchmm.succeed(PROFILE)
    assert f"{record['kernel_us']:.3f}" in text and record["bottleneck_text"] in text


def test_a_first_launch_is_slower(batchmm):
    (later,), (first,) = batchmm.records(PROFILE), batchmm.records(f"{PROFILE} --first-launch")
    assert (later["first_launch"], first["first_launch"]) == (0, 1)
    assert first["kernel_us"] > later["kernel_us"]


def test_the_trace_and_the_picture(batchmm):
    text = batchmm.succeed(f"{PROFILE} --trace t.json --svg pipes.svg")
    assert text == batchmm.succeed(PROFILE)
    assert ElementTree.parse("pipes.svg").getroot().tag.endswith("svg")
    tracks = defaultdict(list)
    for event in json.loads(Path("t.json").read_text())["traceEvents"]:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert len(tracks) >= 4 * 32
    for slices in tracks.values():
        for (_, end), (start, _) in itertools.pairwise(sorted(slices)):
            assert end <= start + 1e-9
    last = max(end for slices in tracks.values() for _, end in slices)
    assert last <= batchmm.records(PROFILE)[0]["kernel_us"] + 1e-3
    piped = batchmm(f"{PROFILE} --trace -")
    assert (piped.stdout, piped.stderr.decode()) == (Path("t.json").read_bytes(), text)


@pytest.mark.parametrize("command", COMMANDS)
def test_set_reaches_the_tiling(batchmm, command):
    options = f"{command} --set base_n=32 --set BASE_M=64,cores=5 {PROBLEM} --target 950pr"
    (record,) = batchmm.records(options)
    assert (record["base_m"], record["base_n"], record["cores"]) == (64, 32, 5)
    assert record["set"] == "base_m=64 base_n=32 cores=5"


@pytest.mark.parametrize("command", COMMANDS)
def test_tune_goes_on_with_the_best_plan(batchmm, command):
    options = f"{command} {PROBLEM} --target 950pr --tune"
    (tuned,) = batchmm.records(options)
    assert tuned["untuned_us"] == batchmm.records(PROFILE)[0]["kernel_us"] > tuned["tuned_us"]
    settings = "".join(f" --set {setting}" for setting in tuned["set"].split())
    best = f"--strategy {tuned['force']}{settings}"
    assert batchmm.records(f"{PROFILE} {best}")[0]["kernel_us"] == tuned["tuned_us"]
    assert best in batchmm.succeed(options)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("profile 2x2 2x2 --target cpu", "only an Ascend target"),
        ("plan 2x2 2x2 --tune", "only an Ascend target"),
        ("run 2x2 2x2 --set cores=1", "only an Ascend target"),
        (f"{PROFILE} --set base_m", "--set: 'base_m' is not FIELD=VALUE"),
        (f"{PROFILE} --set =16", "'=16' is not FIELD=VALUE"),
        (f"{PROFILE} --set base_m=", "base_m: '' is not a whole number"),
        (f"{PROFILE} --set base_m=1.5", "'1.5' is not a whole number"),
        (f"{PROFILE} --set base_m=99999999999999999999", "63 bits"),
        (f"{PROFILE} --set base_m=100", "a multiple of 16"),
        (f"{PROFILE} --set colour=1", "base_m base_n"),
        (f"{PROFILE} --set cores=1 --set cores=2", "set twice"),
        (f"{PROFILE} --strategy asw_basic --set k_splits=2", "has no k_splits"),
        (f"{PROFILE} --set base_m=256 --set base_n=256 --set l0c_buffers=2", "L0C"),
        (f"{PROFILE} --trace absent/t.json --svg old.svg", "--trace (absent/t.json)"),
        (f"{PROFILE} --trace old.svg --svg old.svg", "different files"),
        ("profile --cases t.csv --trace old.svg", "--trace"),
        ("plan --key 4098 --tune", "--key"),
    ],
)
def test_bad_arguments(batchmm, arguments, cause):
    Path("old.svg").write_text("old")
    batchmm.refuse(arguments, cause)
    assert Path("old.svg").read_text() == "old"


def test_cells_win_over_options(batchmm):
    Path("t.csv").write_text(
        "a,b,Set,First Launch\n512x64,64x512,Base_M = 32; base_n=48,no\n512x64,64x512,,\n"
    )
    records = batchmm.records("profile --cases t.csv --set cores=3 --first-launch")
    assert [(record["set"], record["first_launch"]) for record in records] == [
        ("base_m=32 base_n=48", 0),
        ("cores=3", 1),
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_tuned_table_reads_back_as_the_tuned_plans(batchmm, command):
    output, remarks = table(batchmm, f"{command} --tune --first-launch --target 950pr", SHAPES)
    titles = output.splitlines()[0].split(",")
    assert len(titles) == len(set(titles))
    tuned = read_csv(output)
    again = read_csv(table(batchmm, "profile", output)[0])
    assert [row["kernel_us"] for row in again] == [row["tuned_us"] for row in tuned]
    for field in ["gain", "headroom"]:
        mean = statistics.geometric_mean(float(row[field]) for row in tuned)
        assert f"{field}: {mean:.2f}x (2 rows)" in remarks


def test_measured_times_are_compared_and_read_back(batchmm):
    output, remarks = table(batchmm, "profile", MEASURED)
    rows = read_csv(output)
    errors = [
        float(row["kernel_us"]) / us - 1 for row, us in zip(rows, [12.5, 20, 3], strict=False)
    ]
    assert [float(row["kernel_error"]) for row in rows[:3]] == pytest.approx(errors, abs=1e-3)
    assert [row["measured_mac_us"] for row in rows] == ["0.85", "", "", ""]
    median = statistics.median(abs(float(row["kernel_error"])) for row in rows[:3])
    mac = abs(float(rows[0]["mac_error"]))
    assert remarks.endswith(f"kernel {median:.1%} (3 rows), mac {mac:.1%} (1 row)\n")
    assert table(batchmm, "profile", output) == (output, remarks)


def test_a_tuned_plan_is_never_compared_with_a_measurement(batchmm):
    plain = read_csv(table(batchmm, "profile", MEASURED)[0])
    output, _ = table(batchmm, "profile --tune", MEASURED)
    tuned = read_csv(output)
    assert [row["untuned_kernel_error"] for row in tuned] == [row["kernel_error"] for row in plain]
    again, remarks = table(batchmm, "profile", output)
    assert ("kernel_error" in again, remarks) == (False, "")


def test_columns_put_the_measured_times_under_the_predicted(batchmm):
    row = read_csv(table(batchmm, "profile", MEASURED)[0])[0]
    lines = table(batchmm, "profile --columns", MEASURED)[0].splitlines()
    edge = lines[0].index("kernel_us") + len("kernel_us")
    assert [line[:edge].split()[-2:] for line in lines[1:4]] == [
        ["predicted", f"{float(row['kernel_us']):.3f}"],
        ["measured", "12.500"],
        ["error", f"{float(row['kernel_error']):+.1%}"],
    ]
    titles = table(batchmm, "profile --columns --tune", SHAPES)[0].splitlines()[0].split()
    assert {"untuned_us", "tuned_us", "gain", "headroom"} <= set(titles)


@pytest.mark.parametrize(
    "cells, cause",
    [
        ("base_m,", "column set: 'base_m'"),
        (",soon", "column measured_kernel_us: 'soon'"),
        (",-1", "negative"),
    ],
)
def test_a_bad_cell_is_named_and_the_rest_go_on(batchmm, cells, cause):
    Path("t.csv").write_text(f"a,b,set,measured_kernel_us\n8x8,8x8,{cells}\n8x8,8x8,,\n")
    batchmm.refuse("profile --cases t.csv", "line 2: ", cause)
    assert json.loads(batchmm("profile --cases t.csv --json").stdout)["line"] == 3


def test_a_terminal_shows_progress_while_the_results_go_elsewhere(batchmm):
    expected, _ = table(batchmm, "profile", SHAPES)
    assert batchmm.watch("profile --cases t.csv") == (
        expected,
        b"\x1b[Kline 2...\r\x1b[K\r\x1b[Kline 3...\r\x1b[K\r",
    )
