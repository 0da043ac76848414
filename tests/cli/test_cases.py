"""Tables of problems."""

import csv
import io
import json
import os
from pathlib import Path

import pytest

TABLE = """\
name,a,b,trans_a,trans_b,interleaved,dtypes,out_dtype,bias,alpha,beta,sum_batch,force
heads,2x3x9x8,2x3x8x9,0,1,1,bf16 f16,f32,1,0.125,,,
summed,5x4x6,6x7,1,0,0,,,,,-2,1,base
"""


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("command", ["plan", "run --repeat 0"])
def test_a_result_for_each_row_and_dtype(batchmm, command):
    Path("t.csv").write_text(TABLE)
    records = batchmm.records(f"{command} --cases t.csv --dtype f64")
    fields = "line name dtype out_dtype c trans_b bias alpha beta".split()
    assert [[record[field] for field in fields] for record in records] == [
        [2, "heads", "bf16", "f32", "2x3x9x9", 1, 1, 0.125, 0],
        [2, "heads", "f16", "f32", "2x3x9x9", 1, 1, 0.125, 0],
        [3, "summed", "f64", "f64", "4x7", 0, 0, 1, -2],
    ]
    assert records[2]["strategy"] == "base"
    rows = read_csv(batchmm.succeed(f"{command} --cases t.csv --dtype f64"))
    assert [list(row) for row in rows] == [list(record) for record in records]
    assert [row["beta"] for row in rows] == ["0", "0", "-2"]


def test_the_output_is_a_table_that_gives_the_same_plans(batchmm):
    Path("t.csv").write_text(TABLE)
    Path("plans.csv").write_text(batchmm.succeed("plan --cases t.csv"))
    first, again = (batchmm.records(f"plan --cases {name}") for name in ["t.csv", "plans.csv"])
    for field in ["a", "b", "c", "trans_a", "trans_b", "interleaved", "dtype"]:
        assert [record[field] for record in first] == [record[field] for record in again]
    assert first[0]["strategy"] == again[0]["strategy"]
    # Only a row that was forced is forced again.
    assert (again[0]["force"], again[2]["force"], again[2]["strategy"]) == (None, "base", "base")


def test_a_terminal_gets_aligned_columns(batchmm):
    Path("t.csv").write_text(TABLE)
    screen, terminal = os.openpty()
    assert batchmm("run --cases t.csv --repeat 0", stdout=terminal).returncode == 0
    os.close(terminal)
    with open(screen) as lines:
        titles, row = lines.readline(), lines.readline()
    assert titles.index("dtype") == row.index("bf16")
    assert titles.index("check") == row.index("passed")


def test_bad_rows_are_named_and_the_rest_go_on(batchmm):
    Path("t.csv").write_text("a,b,dtypes\n2x3,4x5,f32 f64\n\n2x2,2x2,f8\n1x1,1x1\n")
    result = batchmm("run --cases t.csv --repeat 0 --json")
    assert result.returncode == 2
    first, second = result.stderr.decode().splitlines()
    assert first.startswith("batchmm: t.csv, line 2: ")
    assert second.startswith("batchmm: t.csv, line 4: column dtypes: ")
    assert json.loads(result.stdout)["line"] == 5


def test_a_failed_check_exits_1(idle_batchmm):
    Path("t.csv").write_text("a,b\n2x2,2x2\n")
    result = idle_batchmm("run --cases t.csv --repeat 0 --json")
    assert (result.returncode, json.loads(result.stdout)["check"]) == (1, "failed")


@pytest.mark.parametrize(
    "content, options, cause",
    [
        (b"", "", "no header"),
        (b"m,n,k\n1,2,3\n", "", "columns a and b"),
        (b"a,b\n", "", "no rows"),
        (TABLE.encode("utf-16"), "", "UTF-8"),
        (TABLE.encode(), "--target abacus", "abacus"),
    ],
    ids=["empty", "other columns", "only a header", "utf-16", "unknown target"],
)
def test_a_fault_of_the_whole_table_gets_one_line(batchmm, content, options, cause):
    Path("t.csv").write_bytes(content)
    batchmm.refuse(f"plan --cases t.csv {options}", cause)


def test_names_stay_text(batchmm):
    names = ["=1+1", "@sum", " -2", 'a "b", c\\\nd', "注意力"]
    with open("t.csv", "w", encoding="utf-8", newline="") as file:
        rows = [["name", "a", "b"], *([name, "1x1", "1x1"] for name in names)]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    assert [record["name"] for record in batchmm.records("plan --cases t.csv")] == names
    cells = [row["name"] for row in read_csv(batchmm.succeed("plan --cases t.csv"))]
    assert cells == ["'=1+1", "'@sum", "' -2", *names[3:]]


def test_a_name_in_another_encoding_still_gives_valid_json(batchmm):
    Path("t.csv").write_bytes("name,a,b\ncafé,1x1,1x1\n".encode("cp1252"))
    assert batchmm.records("plan --cases t.csv")[0]["name"] == "caf\ufffd"
