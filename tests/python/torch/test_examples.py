import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import torch

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples"


def run(name, *arguments):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *arguments], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manuals_snippets(reached):
    manual = (ROOT / "docs/pytorch.md").read_text()
    routing, aligning = map(textwrap.dedent, re.findall(r"```python\n(.*?)```", manual, re.S))
    names = {}
    exec(routing, names)
    assert (names["y"].shape, len(reached)) == ((64, 8, 4), 2)

    model = torch.nn.Linear(8, 4)
    model.weight.data = torch.frombuffer(bytearray(129), dtype=torch.float32, offset=1).view(4, 8)
    assert model.weight.data_ptr() % 4 != 0
    exec(aligning, {"model": model})
    assert model.weight.data_ptr() % 4 == 0


def test_the_manuals_command_lists_the_openmp_runtimes():
    [command] = re.findall(r"^    (grep .*)", (ROOT / "docs/pytorch.md").read_text(), re.M)
    found = subprocess.check_output(command.replace("PID", str(os.getpid())), shell=True, text=True)
    assert found and all(Path(line).exists() for line in found.splitlines())


def test_transformer():
    rows = [line.split("|") for line in run("transformer.py", "--repeats=1").splitlines()]
    table = {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows if len(row) > 1}
    del table["Setting"]
    assert [row[1] for row in table.values()] == ["same"] * 4
    assert table["enable(linear=True), eager attention"][2] == "same bits"


def test_sharded():
    assert "same bits as one process: True" in run("sharded.py")
