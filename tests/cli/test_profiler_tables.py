"""The Ascend profiler's tables. The rows are made up, in the profiler's notation."""

import csv
import io
import json
from pathlib import Path

import pytest

TITLES = {
    "name": "Name",
    "type": "Type",
    "start": "Start Time(us)",
    "time": "Duration(us)",
    "cores": "Block Dim",
    "hf32": "HF32 Eligible",
    "shapes": "Input Shapes",
    "dtypes": "Input Data Types",
    "formats": "Input Formats",
    "output": "Output Shapes",
    "out_dtype": "Output Data Types",
    "mac": "aic_mac_time(us)",
}
MSPROF_TITLES = {
    **TITLES,
    "name": "Op Name",
    "type": "OP Type",
    "time": "Task Duration(us)",
    "cores": "Block Num",
}
SCORES = {
    "name": "scores",
    "type": "BatchMatMulV3",
    "start": "1700000000000.125\t",
    "time": "10.5",
    "cores": "32",
    "hf32": "NO",
    "shapes": '"8,100,64;8,200,64"',
    "dtypes": "DT_BF16;DT_BF16",
    "formats": "ND;ND",
    "output": '"8,100,200"',
    "out_dtype": "N/A",
    "mac": "N/A",
}


def call(shapes=None, output=None, **cells):
    quoted = {key: f'"{text}"' for key, text in [("shapes", shapes), ("output", output)] if text}
    return {**SCORES, **quoted, **cells}


def save(rows, titles=TITLES, encoding="utf-8", **dialect):
    with open("p.csv", "w", encoding=encoding, newline="") as file:
        csv.DictWriter(file, list(titles), **dialect).writerows([titles, *rows])


def plan(batchmm, row, options=""):
    save([row])
    (record,) = batchmm.records(f"plan --cases p.csv {options}")
    return record


def pick(record, fields):
    return [record[field] for field in fields.split()]


@pytest.mark.parametrize("titles", [TITLES, MSPROF_TITLES], ids=["torch_npu", "msprof"])
def test_repeats_are_grouped_and_ranked_and_other_operators_counted(batchmm, titles):
    other = {"shapes": "N/A", "dtypes": "N/A", "time": "900"}
    rows = [
        call("8,100,200;8,200,64", "8,100,64", name="values", time="15", cores="N/A"),
        call(),
        {**other, "type": "MatMulV3"},
        call(name="again", time="9.6\t", dtypes="BF16;BF16"),
        {**other, "type": "Softmax"},
        call(time="N/A"),
        {**other, "type": "Softmax"},
    ]
    save(rows, titles)
    result = batchmm("plan --cases p.csv --json")
    assert result.returncode == 0
    assert result.stderr.decode() == (
        "batchmm: p.csv: skipped 3 operators other than BatchMatMulV3: 2 Softmax, 1 MatMulV3\n"
    )
    fields = "line name calls total_us mean_us block_dim chip"
    assert [pick(json.loads(line), fields) for line in result.stdout.splitlines()] == [
        [3, "scores", 3, 20.1, 10.05, 32, "950pr"],
        [2, "values", 1, 15, 15, None, "950pr"],
    ]


@pytest.mark.parametrize(
    "shapes, trans_a, trans_b",
    [
        ("8,100,64;8,64,200", 0, 0),
        ("8,100,64;8,200,64", 0, 1),
        ("8,64,100;8,64,200", 1, 0),
        ("8,64,100;8,200,64", 1, 1),
    ],
)
def test_the_output_decides_the_transposes(batchmm, shapes, trans_a, trans_b):
    record = plan(batchmm, call(shapes))
    assert pick(record, "trans_a trans_b transposes") == [trans_a, trans_b, "inferred"]
    flags = " --trans-a" * trans_a + " --trans-b" * trans_b
    (direct,) = batchmm.records(f"plan 8x100x64 8x64x200 --dtype bf16 --target 950pr{flags}")
    assert {field: record[field] for field in direct} == direct


def test_ambiguous_transposes_are_reported_with_their_strategies(batchmm):
    square = call("4096,64,64;64,64", "4096,64,64")
    readings = {
        "no transpose": "",
        "trans_b": "--trans-b",
        "trans_a": "--trans-a",
        "trans_a and trans_b": "--trans-a --trans-b",
    }
    direct = "plan 4096x64x64 64x64 --dtype bf16 --target 950pr"
    taken = {key: batchmm.records(f"{direct} {readings[key]}")[0]["strategy"] for key in readings}
    record = plan(batchmm, square)
    assert pick(record, "transposes alternatives_change_strategy") == ["ambiguous", 1]
    assert record["strategy"] == taken.pop("no transpose")
    assert record["alternatives"] == "; ".join(f"{key}: {taken[key]}" for key in taken)
    preferred = plan(batchmm, square, "--trans-b")
    assert pick(preferred, "trans_a trans_b transposes") == [0, 1, "ambiguous"]


@pytest.mark.parametrize(
    "shapes, output, expected",
    [
        ("8,100,64;8,13,4,16,16", "8,100,200", ["8x64x200", 0, "inferred"]),
        ("8,100,64;8,4,13,16,16", "8,100,200", ["8x64x200", 1, "inferred"]),
        ("8,100,64;8,4,4,16,16", "8,100,50", ["8x64x50", 0, "ambiguous"]),
    ],
)
def test_b_in_fractal_nz(batchmm, shapes, output, expected):
    record = plan(batchmm, call(shapes, output, formats="FORMAT_ND;FRACTAL_NZ"))
    assert pick(record, "b_nz b trans_b transposes") == [1, *expected]


@pytest.mark.parametrize(
    "row, expected",
    [
        (call("8,100,64;8,200,64;;", dtypes="FLOAT16;FLOAT16;UNDEFINED;UNDEFINED"), "f16 f16 0 0"),
        (call("8,100,64;8,200,64;200;", dtypes="DT_BF16;DT_BF16;FLOAT;INT8"), "bf16 bf16 1 0"),
        (call(dtypes="FLOAT;DT_FLOAT", hf32="YES"), "f32 f32 0 1"),
        (call(out_dtype="FLOAT", hf32="N/A", formats="NCL;NCL;NULL"), "bf16 f32 0 0"),
        ({**SCORES, "output": "N/A"}, "bf16 bf16 0 0"),
    ],
)
def test_types_and_optional_inputs(batchmm, row, expected):
    record = plan(batchmm, row)
    assert " ".join(map(str, pick(record, "dtype out_dtype bias hf32"))) == expected


def test_a_table_as_people_save_it_gives_the_same_result(batchmm):
    save([call()])
    expected = batchmm.succeed("plan --cases p.csv")
    shouted = {key: title.upper() for key, title in {**TITLES, "notes": "notes"}.items()}
    row = call(type="batchmatmulv3", time="10,5", dtypes="dt_bf16; dt_bf16")
    save([row, {}], shouted, encoding="utf-8-sig", delimiter=";")
    assert batchmm.succeed("plan --cases p.csv") == expected


@pytest.mark.parametrize(
    "row, cause",
    [
        ({**SCORES, "shapes": "N/A"}, "column Input Shapes"),
        (call("8,-1,64;8,200,64"), "'8,-1,64'"),
        (call("64;8,200,64"), "A: its stored shape (64)"),
        (call(output="8,100,201"), "no transposes"),
        (call(output="9,100,200"), "no transposes"),
        (call(dtypes="INT8;INT8"), "'INT8'"),
        (call(dtypes="FLOAT;FLOAT16"), "A is f32 but B is f16"),
        (call(dtypes="DOUBLE;DOUBLE"), "f64"),
        (call(formats="ND;FRACTAL_NZ"), "at least 4 axes"),
        (call(formats="FRACTAL_NZ;ND"), "only B"),
        (call(formats="ND;FRACTAL_Z"), "'FRACTAL_Z'"),
        (call(time="soon"), "column Duration(us)"),
        (call(time="-1"), "negative"),
        (call(cores="1.5"), "column Block Dim"),
        (call(type=""), "column Type"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(batchmm, row, cause):
    save([row, call()])
    batchmm.refuse("plan --cases p.csv", "p.csv, line 2: ", cause)
    record = json.loads(batchmm("plan --cases p.csv --json").stdout)
    assert pick(record, "line calls") == [3, 1]


def test_faults_of_the_whole_table(batchmm):
    save([call()])
    batchmm.refuse("run --cases p.csv", "is not run")
    Path("p.csv").write_text("Name,Type,Duration(us)\nscores,BatchMatMulV3,3\n")
    batchmm.refuse("plan --cases p.csv", "no column Input Shapes")


def test_a_table_without_times_says_that_it_is_not_ranked(batchmm):
    save([call(time="N/A")])
    result = batchmm("plan --cases p.csv --json")
    assert (result.returncode, json.loads(result.stdout)["total_us"]) == (0, None)
    assert b"not ranked" in result.stderr


def test_other_targets_and_forms(batchmm):
    save([call(name="=1+1"), call(cores="28")])
    (row,) = csv.DictReader(io.StringIO(batchmm.succeed("plan --cases p.csv --target 950pr-28")))
    assert pick(row, "name chip block_dim") == ["'=1+1", "950pr-28", "28 32"]
    titles = batchmm.succeed("plan --cases p.csv --columns").splitlines()[0].split()
    assert {"total_us", "calls", "block_dim", "cores", "transposes"} <= set(titles)


PIPES = ["mac", "scalar", "mte1", "mte2", "fixpipe"]
PIPE_TITLES = {**TITLES, **{pipe: f"aic_{pipe}_time(us)" for pipe in PIPES}}
SCORES_DIRECTLY = "profile 8x100x64 8x64x200 --dtype bf16 --trans-b"


def profile(batchmm, options=""):
    """The records, and the remarks on standard error."""
    result = batchmm(f"profile --cases p.csv --json {options}")
    assert result.returncode == 0
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr.decode()


def test_each_measured_time_is_the_mean_of_the_calls_that_have_it(batchmm):
    first = call(time="10", mac="1", scalar="N/A", mte1="0", mte2="4")
    save([first, call(time="14", mac="3", scalar="N/A", mte1="0", mte2="N/A")], PIPE_TITLES)
    (record,), remarks = profile(batchmm)
    (direct,) = batchmm.records(SCORES_DIRECTLY)
    assert {field: record[field] for field in direct} == direct
    times = ["kernel", *PIPES]
    assert [record[f"measured_{time}_us"] for time in times] == [12, 2, None, 0, 4, None]
    expected = [direct["kernel_us"] / 12 - 1, direct["mac_us"] / 2 - 1, None, None]
    assert [record[f"{time}_error"] for time in times[:4]] == pytest.approx(expected, abs=1e-3)
    assert "median absolute error" in remarks and "scalar" not in remarks


def test_with_a_tuning_the_measurement_is_compared_with_canns_plan(batchmm):
    save([call(mac="2")])
    (plain,), _ = profile(batchmm)
    (tuned,), remarks = profile(batchmm, "--tune")
    for field in ["kernel_us", "measured_kernel_us", "kernel_error", "mac_us", "mac_error"]:
        assert tuned[f"untuned_{field}"] == plain[field]
    assert "measured_kernel_us" not in tuned
    assert tuned["kernel_us"] == tuned["tuned_us"] <= plain["kernel_us"]
    assert "geometric mean" in remarks


def test_ambiguous_transposes_give_each_time_and_stay_out_of_the_summary(batchmm):
    save([call("8,100,64;8,64,64", "8,100,64")])
    (record,), remarks = profile(batchmm)
    (other,) = batchmm.records("profile 8x100x64 8x64x64 --dtype bf16 --trans-b")
    assert record["alternatives"] == f"trans_b: {other['strategy']}, {other['kernel_us']:.3f} us"
    assert (
        remarks == "batchmm: p.csv: the median errors leave out 1 row with ambiguous transposes\n"
    )


def test_a_call_that_ran_on_other_cores_is_pointed_out(batchmm):
    cores = batchmm.records(SCORES_DIRECTLY)[0]["cores"]
    for measured, differ in [(cores, 0), (cores + 1, 1), ("N/A", None)]:
        save([call(cores=measured)])
        (record,), remarks = profile(batchmm)
        assert record["cores_differ"] == differ
        assert ("another number of cores" in remarks) == bool(differ)


def test_a_table_with_no_measurements_is_still_predicted(batchmm):
    save(
        [call()], {key: TITLES[key] for key in ["type", "shapes", "dtypes"]}, extrasaction="ignore"
    )
    (record,), remarks = profile(batchmm)
    assert record["kernel_us"] > 0
    assert pick(record, "measured_kernel_us kernel_error cores_differ") == [None] * 3
    assert "median" not in remarks


def test_a_title_may_have_full_width_brackets(batchmm):
    save([call()], {**TITLES, "time": "Duration\uff08us\uff09"})
    assert json.loads(batchmm("plan --cases p.csv --json").stdout)["total_us"] == 10.5
