"""An output file is replaced whole or not at all."""

import io
import os
import resource
import stat
from pathlib import Path

import numpy as np
import pytest

RUN = "run 40x30 30x50 --repeat 0"


@pytest.fixture
def old_output():
    """Fails the test unless c.npy, and nothing else, is still there unchanged at its end."""
    Path("c.npy").write_text("old")
    yield
    assert os.listdir() == ["c.npy"]
    assert Path("c.npy").read_text() == "old"


def test_a_failed_check_exits_1_and_writes_nothing(idle_batchmm, old_output):
    result = idle_batchmm(f"{RUN} -o c.npy")
    assert result.returncode == 1
    assert b"FAILED" in result.stdout
    assert b"the check failed: C[0, 0]" in result.stderr


def test_a_write_that_fails_midway(batchmm, old_output):
    def limit_file_size():
        # Less than the output, but room for the 1 KiB file that LLVM's OpenMP makes.
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    batchmm.refuse(f"{RUN} -o c.npy", "C (c.npy)", "too large", preexec_fn=limit_file_size)


def test_a_closed_pipe(batchmm, old_output):
    reader, writer = os.pipe()
    os.close(reader)
    batchmm.refuse(f"{RUN} -o c.npy", "Broken pipe", stdout=writer)
    os.close(writer)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file(batchmm, old_output):
    os.chmod("c.npy", 0o444)
    batchmm.refuse(f"{RUN} -o c.npy", "C (c.npy)", "Permission denied")


@pytest.mark.parametrize(
    "path, cause", [(".", "directory"), ("absent/c.npy", "No such"), ("loop", "symbolic links")]
)
def test_a_path_that_cannot_be_written(batchmm, path, cause):
    os.symlink("loop", "loop")
    batchmm.refuse(f"{RUN} -o {path}", f"C ({path})", cause)


def test_permissions_follow_the_umask_and_then_the_old_file(batchmm):
    batchmm.succeed(f"{RUN} -o c.npy", umask=0o027)
    assert stat.S_IMODE(os.stat("c.npy").st_mode) == 0o640
    batchmm.succeed(f"{RUN} -o c.npy", umask=0)
    assert stat.S_IMODE(os.stat("c.npy").st_mode) == 0o640


def test_a_symbolic_link_is_written_through(batchmm):
    os.mkdir("folder")
    os.symlink("real.npy", "folder/link.npy")
    for rows in [2, 3]:  # The link dangles only the first time.
        batchmm.succeed(f"run {rows}x4 4x5 --repeat 0 -o folder/link.npy")
        assert os.path.islink("folder/link.npy")
        assert np.load("folder/real.npy").shape == (rows, 5)


def test_the_output_may_be_an_input(batchmm):
    np.save("a", np.ones((3, 3)))
    batchmm.succeed("run a.npy a.npy --addend a.npy -o a.npy --repeat 2")
    assert (np.load("a.npy") == 4).all()


def test_a_named_pipe_is_written_directly(batchmm):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        batchmm.succeed("run 2x3 3x4 --repeat 0 -o pipe")
        assert np.load(io.BytesIO(pipe.read())).shape == (2, 4)


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_standard_output_carries_only_the_array(batchmm, path):
    batchmm.succeed(f"{RUN} -o c.npy")
    piped = batchmm(f"{RUN} -o {path}")
    with open("redirected.npy", "wb") as file:
        batchmm(f"{RUN} -o {path}", stdout=file)
    assert piped.stdout == Path("redirected.npy").read_bytes() == Path("c.npy").read_bytes()
    assert b"passed" in piped.stderr
