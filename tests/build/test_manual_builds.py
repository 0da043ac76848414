"""Runs the manual's make, cmake and pip commands as they stand, in a copy of the tree."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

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


def test_a_static_library_of_separate_files_installs(clone, environment):
    options = "-DBUILD_SHARED_LIBS=OFF -DBATCHMM_UNITY=OFF -DBATCHMM_ACLNN=OFF"
    command = f"""cmake -S . -B build/static {options}
                  cmake --build build/static
                  tests/build/installed.sh "$PWD" "$PWD/build/static"
               """
    assert subprocess.run(["bash", "-ec", command], cwd=clone, env=environment).returncode == 0
