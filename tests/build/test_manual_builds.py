"""Runs the manual's commands that need a build of their own, in a copy of the tree."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = "".join(page.read_text() for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
# What follows two spaces is a remark, which may offer another command.
COMMAND = re.compile(r"(?:^    |# or: )((?:\w+=\w+ )?(?:make|cmake|pip install) .*?)(?=  |$)", re.M)


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    subprocess.run([ROOT / "tests/build/copy_tree.sh", folder], check=True)
    return folder


@pytest.fixture
def environment(clone):
    return {
        **os.environ,
        "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache"),
        "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count()),
        "CCACHE_BASEDIR": str(clone.parent),
        "CCACHE_DIR": str(ROOT / "build/ccache"),
        "CCACHE_IGNOREOPTIONS": "-std=c++20",
    }


def output_of(command, clone, environment):
    return subprocess.check_output(["bash", "-ec", command], cwd=clone, env=environment, text=True)


@pytest.mark.parametrize("command", sorted(set(COMMAND.findall(MANUAL))))
def test_command(command, clone, environment, tmp_path):
    if "CUDA" in command and not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    # One row shows that a race works as well as forty do.
    rows = (ROOT / "bench/cases.csv").read_text().splitlines(keepends=True)
    if command.startswith("make bench"):
        rows = [rows[0], next(row for row in rows if row.startswith("decode"))]
    (clone / "bench/cases.csv").write_text("".join(rows))
    if command.startswith("cmake"):
        environment["DESTDIR"] = str(tmp_path)
        (clone / "build/CMakeCache.txt").unlink(missing_ok=True)
    if command.startswith("pip"):
        subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
        environment["PATH"] = f"{tmp_path}/bin:{environment['PATH']}"
        environment["SKBUILD_BUILD_DIR"] = "build/wheel"
        environment["TMPDIR"] = str(clone.parent)
        shutil.rmtree(clone / "build/wheel", ignore_errors=True)

    done = subprocess.run(
        ["bash", "-ec", command.replace("git+URL", f"git+file://{clone}")],
        cwd=clone,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    )
    if "NPU_ARCH needs the CANN toolkit" in done.stderr:
        pytest.skip("needs CANN")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("tool", "printed"), [("calibrate", "left out"), ("tune_sample", "predicted gain")]
)
def test_the_tools_behind_the_models_figures(tool, printed, clone, environment):
    [words] = re.findall(f"`(build/test/tests/{tool} [^`]*)`", MANUAL)
    command = f"""scripts/venv.sh build/venv -r scripts/test-requirements.txt
                  scripts/build.sh test {os.cpu_count()} {tool}
                  {" ".join(words.split())}
               """
    assert printed in output_of(command, clone, environment)


def test_the_races_table_is_drawn_with_its_names_as_text(clone, environment):
    header, row = (ROOT / "bench/cases.csv").read_text().splitlines()[:2]
    (clone / "odd.csv").write_text(f"{header}\n=<a&b>\1,{row.partition(',')[2]}\n")
    output_of("make bench BENCH_CASES=odd.csv BENCH_ARGS='--csv race.csv'", clone, environment)
    assert "\n'=<a&b>" in (clone / "race.csv").read_text()
    [command] = re.findall("`(python3 bench/chart.py .*?)`", MANUAL)
    picture = ElementTree.fromstring(output_of(command, clone, environment))
    assert "=<a&b>" in "".join(picture.itertext())


def test_a_static_library_of_separate_files_installs(clone, environment):
    options = "-DBUILD_SHARED_LIBS=OFF -DBATCHMM_UNITY=OFF -DBATCHMM_ACLNN=OFF"
    command = f"""cmake -S . -B build/static {options}
                  cmake --build build/static
                  tests/build/installed.sh "$PWD" "$PWD/build/static"
               """
    assert subprocess.run(["bash", "-ec", command], cwd=clone, env=environment).returncode == 0
