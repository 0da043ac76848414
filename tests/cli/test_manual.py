"""Runs the commands that the READMEs, the manual and --help show."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
COMMAND = re.compile(
    r"^ +((?:batchmm (?:run|plan|profile|info)|full_load) ?.*?)(?:  +[a-z#].*)?$", re.M
)
PLACEHOLDER = re.compile(r" (A B|KEY|NAME|m k n)\b")
MANUAL = "\n".join(page.read_text() for page in PAGES)


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)[1]


@pytest.fixture
def run_commands(batchmm, full_load):
    """Runs a text's commands in order, among the files that they name."""
    profile = ROOT / "tests/fuzz/seeds/table/profiler.csv"
    for name in ("kernel_details.csv", "op_summary.csv", "calls.csv"):
        shutil.copy(profile, name)
    Path("shapes.csv").write_text(block("docs/command.md", "csv").replace("f64", "f16"))
    Path("tests").symlink_to(ROOT / "tests")
    for name, shape in {"a": (4, 3, 5), "b": (4, 5, 2), "q": (2, 7, 64), "k": (2, 9, 64)}.items():
        np.save(name, np.ones(shape, "f4"))
    folders = [os.path.dirname(command.path) for command in (batchmm, full_load)]

    def run(text):
        commands = [line for line in COMMAND.findall(text) if not PLACEHOLDER.search(line)]
        for command in commands:
            np.save("c", np.ones((3, 2), "f4"))
            done = subprocess.run(
                command,
                shell=True,
                capture_output=True,
                text=True,
                timeout=600,
                env={**os.environ, "PATH": os.pathsep.join(folders), "CUDA_VISIBLE_DEVICES": ""},
            )
            if command.startswith("batchmm run") and "--target cuda" in command:
                assert (done.returncode, "cuda" in done.stderr) == (2, True)
            else:
                assert done.returncode == 0, f"{command}\n{done.stderr}"
        return commands

    return run


@pytest.mark.parametrize(
    "page", [page for page in PAGES if COMMAND.search(page.read_text())], ids=lambda page: page.name
)
def test_the_pages_commands(run_commands, page):
    assert run_commands(page.read_text())


@pytest.mark.parametrize("command", ["", "run", "plan", "profile"])
def test_the_examples_in_help(batchmm, run_commands, command):
    assert len(run_commands(batchmm.succeed(f"{command} --help").partition("Examples:")[2])) >= 5


def test_the_examples_in_full_loads_help(full_load, run_commands):
    usage = full_load("--help").stderr.decode()
    assert len(run_commands(usage.partition("Examples:")[2])) == 3


def test_the_sample_table_and_chip(batchmm):
    Path("shapes.csv").write_text(block("docs/command.md", "csv"))
    assert len(batchmm.records("plan --cases shapes.csv")) == 3
    Path("half.json").write_text(block("docs/ascend.md", "json"))
    assert batchmm.records("plan 4096x4096 4096x4096 --target half.json")[0]["cores"] == 16


def test_make_takes_the_commands_shown():
    """A dry run, since each of them builds for minutes."""
    commands = re.findall(r"(?:^    |`)(?:\w+=\w+ )?(make .*?)(?:`|  |$)", MANUAL, re.M)
    assert len(commands) >= 10
    for command in set(commands):
        steps = subprocess.check_output(f"{command} --dry-run", shell=True, cwd=ROOT, text=True)
        paths = re.findall(r"(?<!\S)(?:scripts|bench|examples|tests)/\S+", steps)
        assert paths and all((ROOT / path).exists() for path in paths), command
        for name, value in re.findall(r'(\w+)=("[^"]*"|\S+)', command):
            assert value.strip('"') in steps, f"{command} ignores {name}"


def test_the_build_options_and_extras_shown_exist():
    options = set(re.findall(r"(?:[ `]-D|cmake\.define\.)(?!CMAKE_)(\w+)=", MANUAL))
    build = "".join(path.read_text() for path in [ROOT / "CMakeLists.txt", *ROOT.glob("cmake/*")])
    declared = re.findall(r"^(?:option|set)\((\w+)", build, re.M)
    assert options and options <= set(declared)
    extras = set(re.findall(r"pip install '\.\[(\w+)\]'", MANUAL))
    table = (ROOT / "pyproject.toml").read_text().partition("optional-dependencies]")[2]
    assert extras and extras <= set(re.findall(r"^\w+", table.partition("\n[")[0], re.M))


def test_the_sample_cmake_is_the_examples():
    lines = (ROOT / "examples/CMakeLists.txt").read_text().splitlines()
    assert set(block("docs/device-model.md", "cmake").splitlines()) <= set(lines)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
            ]
