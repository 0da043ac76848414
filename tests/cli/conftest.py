"""CTest gives the paths of the commands under test in the environment."""

import contextlib
import json
import os
import pty
import subprocess

import numpy as np
import pytest


class Command:
    def __init__(self, path):
        self.path = os.path.abspath(path)

    def __call__(self, arguments, **options):
        """Runs with a list of arguments, or with the words of a string."""
        words = arguments.split() if isinstance(arguments, str) else arguments
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([self.path, *words], timeout=300, check=False, **options)

    def succeed(self, arguments, **options):
        result = self(arguments, **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.decode()

    def watch(self, arguments):
        """Returns the results, and what a terminal on standard error was sent."""
        screen, terminal = pty.openpty()
        result = self(arguments, stderr=terminal)
        os.close(terminal)
        shown = b""
        # A terminal that has been read to its end gives an error.
        with open(screen, "rb", buffering=0) as stream, contextlib.suppress(OSError):
            while more := stream.read(1024):
                shown += more
        return result.stdout.decode(), shown

    def records(self, arguments):
        return [json.loads(line) for line in self.succeed(f"{arguments} --json").splitlines()]

    def refuse(self, arguments, *phrases, **options):
        result = self(arguments, **options)
        assert result.returncode == 2
        (line,) = result.stderr.decode().splitlines()
        assert line.startswith("batchmm: ")
        for phrase in phrases:
            assert phrase in line


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def batchmm():
    return Command(os.environ["BATCHMM"])


@pytest.fixture(scope="session")
def full_load():
    return Command(os.environ["FULL_LOAD"])


@pytest.fixture(scope="session")
def idle_batchmm():
    """The command with a multiplication that writes nothing, or faults if IDLE_FAULT is set."""
    return Command(os.environ["BATCHMM_IDLE"])


@pytest.fixture
def multiply(batchmm):
    def run(a, b, options="", **others):
        for name, array in {"a": a, "b": b, **others}.items():
            np.save(name, array)
        batchmm.succeed(f"run a.npy b.npy -o c.npy --repeat 0 {options}")
        return np.load("c.npy")

    return run
