"""Input beyond the stated limits, scarce memory, Ctrl-C, and progress on a terminal."""

import contextlib
import json
import os
import pty
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest

needs_address_limit = pytest.mark.skipif(
    os.environ["SANITIZERS"] != "", reason="AddressSanitizer reserves terabytes of addresses"
)


def within_a_gigabyte():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def write_npy(header, length=None):
    Path("a.npy").write_bytes(b"\x93NUMPY\2\0" + struct.pack("<I", length or len(header)) + header)


@needs_address_limit
@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (f"plan {'1x' * 32}1 1x1", "32"),
        ("plan --cases /dev/zero", "not UTF-8 text"),
        ("plan --cases huge.csv", "under 512 MiB"),
        ("plan --cases wide.csv", "line 1 is over 512 KiB"),
        ("plan --cases other.csv", "in the first 1000 rows"),
        ("plan --cases late.csv", "in the first 1 MiB"),
        ("plan 2x2 2x2 --threads 1025", "from 0 to 1024"),
        ("plan 2x2 2x2 --target /dev/zero", "under 64 KiB"),
        ("plan a.npy 2x2", "header"),
        ("profile 100000x100000 100000x100000 --dtype f16", "too much work for the device model"),
        (
            "profile 100000x100000 100000x100000 --dtype f16 --tune",
            "too much work for the device model",
        ),
        ("run 20000x20000 20000x2", "memory"),
    ],
)
def test_what_is_beyond_a_limit_is_refused_within_a_gigabyte(batchmm, arguments, phrase):
    with open("huge.csv", "w") as file:
        file.truncate(1 << 32)
    Path("wide.csv").write_text("," * 2**21)
    Path("other.csv").write_text("id,time\n" * 1001 + "a,b\n2x2,2x2\n")
    Path("late.csv").write_text(("t" * 2**18 + "\n") * 4 + "a,b\n2x2,2x2\n")
    write_npy(b"{", length=2**32 - 1)
    batchmm.refuse(arguments, phrase, preexec_fn=within_a_gigabyte)


@needs_address_limit
@pytest.mark.parametrize(
    ("line", "phrase"), [("a,b", "under 64 MiB from a pipe"), ("id,time", "the first 1000 rows")]
)
def test_an_endless_pipe_is_refused(batchmm, line, phrase):
    with subprocess.Popen(["yes", line], stdout=subprocess.PIPE) as endless:
        batchmm.refuse(
            "plan --cases /dev/stdin", phrase, stdin=endless.stdout, preexec_fn=within_a_gigabyte
        )


@pytest.mark.parametrize(("path", "mebibytes"), [("/dev/stdin", 3), ("long.csv", 65)])
def test_a_long_table_is_read_to_its_end(batchmm, path, mebibytes):
    comments = (b"#" * 2**16 + b"\n") * 16 * mebibytes
    table = b"a,b,name\n" + comments + b"2x2,2x2,last\n"
    Path("long.csv").write_bytes(table)
    row = json.loads(batchmm.succeed(f"plan --cases {path} --json", input=table))
    assert (row["line"], row["name"]) == (16 * mebibytes + 2, "last")


@pytest.mark.parametrize("path", ["/dev/stdin", "t.csv"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_long_line_is_refused_before_any_row_is_done(batchmm, path, end):
    def plan(table):
        Path("t.csv").write_bytes(table)
        return batchmm(f"plan --cases {path} --json", input=table)

    longest = b"2x2,2x2,".ljust(2**19 - len(end), b"n") + end
    rows = b"a,b,name" + end + longest + (b"#" * 999 + end) * 3000 + longest * 2
    result = plan(rows)
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 3)

    result = plan(rows + b"1" + longest + longest)
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr.decode() == f"batchmm: {path}: line 3005 is over 512 KiB long\n"


@needs_address_limit
def test_a_long_line_is_found_without_holding_the_file(batchmm):
    Path("t.csv").write_bytes(b"a,b\n" + b"2x2,2x2\n" * 2**24 + b"n" * 2**20)
    batchmm.refuse(
        "plan --cases t.csv",
        f"line {2**24 + 2} is over 512 KiB",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**27, 2**27)),
    )


@needs_address_limit
def test_a_lack_of_memory_keeps_the_old_output(batchmm):
    Path("c.npy").write_text("old")
    batchmm.refuse("run 20000x1 1x20000 -o c.npy", "C", "memory", preexec_fn=within_a_gigabyte)
    assert (os.listdir(), Path("c.npy").read_text()) == (["c.npy"], "old")


def test_a_full_disk_is_named(batchmm):
    batchmm.refuse("run 64x64 64x64 -o /dev/full", "No space left")
    with open("/dev/full", "w") as full:
        batchmm.refuse("plan 2x2 2x2", "No space left", stdout=full)


@pytest.mark.parametrize(
    ("arguments", "doing"),
    [
        ("run 1000x1000 1000x1000 --repeat 10000000 -o old", b"multiplying..."),
        ("profile 30000x30000 30000x30000 --dtype f16 --trace old", b"timing the kernels"),
        ("plan 30000x30000 30000x30000 --dtype f16 --target 950pr --tune --svg old", b"searching"),
    ],
)
def test_a_long_command_shows_progress_and_ctrl_c_loses_nothing(batchmm, arguments, doing):
    Path("old").write_text("old")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [batchmm.path, *arguments.split()],
        stdout=terminal,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while doing not in shown:
            shown += os.read(screen, 1024)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    os.close(screen)
    assert (os.listdir(), Path("old").read_text()) == (["old"], "old")


def test_ctrl_c_while_the_output_is_written_leaves_no_draft(batchmm):
    for _ in range(20):
        Path("old").write_text("old")
        with subprocess.Popen(
            [batchmm.path, "run", "6000x1", "1x6000", "--repeat=0", "--output=old"],
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            # The draft has bytes only once its removal is arranged.
            while process.poll() is None and not draft_has_bytes():
                pass
            process.send_signal(signal.SIGINT)
        if Path("old").stat().st_size == len("old"):
            assert (process.returncode, os.listdir()) == (-signal.SIGINT, ["old"])
            return
    pytest.fail("the signal always came too late")


def draft_has_bytes():
    with contextlib.suppress(FileNotFoundError):
        return any(draft.stat().st_size for draft in Path().glob(".batchmm-*"))
