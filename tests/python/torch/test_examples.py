import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"


def run(name, *arguments):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *arguments], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_transformer():
    rows = [line.split("|") for line in run("transformer.py", "--repeats=1").splitlines()]
    table = {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows if len(row) > 1}
    del table["Setting"]
    assert [row[1] for row in table.values()] == ["same"] * 4
    assert table["enable(linear=True), eager attention"][2] == "same bits"


def test_sharded():
    assert "same bits as one process: True" in run("sharded.py")
