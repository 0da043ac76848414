"""The full_load program."""

import re
from xml.etree import ElementTree

import pytest


def rows_of(output):
    return re.findall(r"^\| (\w+) ", output, re.MULTILINE)


def test_the_published_example_passes_and_repeats(full_load):
    output = full_load.succeed("64 256 9000")
    assert "\n[PASS]" in output and "576000 elements" in output
    assert rows_of(output) == ["predicted", "full_load", "n_buffer"]
    corner = re.search(r"model, top-left 4x4:\n([\d\s]+)", output)[1].split()
    assert len(corner) == 16
    assert all(abs(int(value) / (256 * 4.5**2) - 1) < 0.2 for value in corner)
    assert full_load.succeed("064 256 9000") == output


@pytest.mark.parametrize(
    "arguments, operand", [("256 64 32768", "A"), ("32768 64 256 --resident b", "B")]
)
def test_the_resident_operand_is_loaded_once_a_core(full_load, arguments, operand):
    output = full_load.succeed(f"{arguments} --svg both.svg")
    size = 256 * 64 * 2
    assert "\n[PASS]" in output
    assert f"full_load loads {operand} 32 times, once a core: {32 * size} bytes" in output
    assert f"n_buffer  loads {operand} 128 times, once a tile: {128 * size} bytes" in output
    labels = "".join(ElementTree.parse("both.svg").getroot().itertext())
    assert "full_load" in labels and "n_buffer" in labels


def test_a_terminal_shows_progress(full_load):
    assert full_load.watch("64 64 9000") == (
        full_load.succeed("64 64 9000"),
        b"\x1b[Kmultiplying...\r\x1b[K\r\x1b[Ktiming the kernels...\r\x1b[K\r",
    )


def test_half_of_l1_is_counted_in_bf16(full_load):
    assert "\n[PASS]" in full_load.succeed("256 512 8192")


def test_one_tile_a_core_runs_the_plain_kernel(full_load):
    output = full_load.succeed("1024 64 2048")
    assert "\n[PASS]" in output and "each core has one tile" in output
    assert rows_of(output) == ["predicted", "n_buffer"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("64 256 7936", "number 31, fewer than the 32 cores"),
        ("256 513 9000", "A takes 262656 bytes, more than half of L1 (262144 bytes)"),
        ("9000 513 256 --resident b", "B takes 262656 bytes"),
        ("2048 16 1024", "m = 2048 is above 256 and not below n = 1024"),
        ("257 16 9000", "with 72 tiles on 32 cores"),
        ("250 524 9000", "once L1 pads it"),
        ("2147483647 2147483647 2147483647", "half of L1"),
        ("256 512 2147483647", "memory"),
        ("64 256 9000 --svg absent/new.svg", "absent/new.svg"),
    ],
)
def test_a_refusal_names_its_condition(full_load, arguments, cause):
    result = full_load(arguments)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 1 and b"[PASS]" not in result.stdout
    assert line.startswith("full_load: ") and cause in line


@pytest.mark.parametrize(
    "arguments",
    ["", "-h", "--help", "1 2", "1 2 3 4", "0 2 3", "1 -2 3", "1 2 3.5", "1 2 3 --resident c"],
)
def test_usage(full_load, arguments):
    result = full_load(arguments)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"Usage: full_load" in result.stderr
