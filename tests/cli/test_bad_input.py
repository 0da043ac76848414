"""Bad input gets one line that names the operand and the cause, and status 2."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def header(shape):
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text


GOOD = saved(np.ones((2, 2), "f4"))
BAD_FILES = [
    (b"", "empty"),
    (b"1,2\n3,4\n", "not a .npy"),
    (GOOD[:4], "truncated"),
    (GOOD[:50], "truncated"),
    (GOOD[:-1], "truncated"),
    (header((2, 10**15)), "truncated"),
    (GOOD.replace(b"\n", b"\r\n"), "line endings"),
    (GOOD[:6] + b"\4" + GOOD[7:], "version 4.0"),
    (b"\x93NUMPY\2\0\xff\xff\xff\xff", "limit"),
    (header((2, -2)), "malformed"),
    (header((2, 2**62)), "overflow"),
    (header((2, 2**64)), "overflow"),
    (header((1,) * 40), "axes"),
    (pickle.dumps(np.ones((2, 2))), "pickle"),
    (saved(np.ones((2, 2)), np.savez), ".npz"),
    (saved(np.ones((2, 2), object)), "pickled"),
    (saved(np.ones((2, 2), "i8")), "integers"),
    (saved(np.ones((2, 2), bool)), "booleans"),
    (saved(np.ones((2, 2), "c8")), "complex"),
    (saved(np.ones((2, 2), "f4,f4")), "structured"),
    (saved(np.ones((2, 2), "U1")), "'<U1'"),
]


@pytest.mark.parametrize("content, cause", BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_bad_file(batchmm, content, cause):
    Path("b.npy").write_bytes(content)
    Path("c.npy").write_bytes(GOOD)
    batchmm.refuse("run 2x2 b.npy -o c.npy", "B (b.npy)", cause)
    assert Path("c.npy").read_bytes() == GOOD


@pytest.mark.parametrize(
    "arguments, phrases",
    [
        ("", ["run, plan, profile or info"]),
        ("multiply 2x2 2x2", ["'multiply' is not a command"]),
        ("--json info", ["'--json' is not a command"]),
        ("run 2,2 2x2", ["A:", "neither a file nor a shape"]),
        ("run 2x2", ["B is missing"]),
        ("run 2x2 2x2 2x2", ["not expected"]),
        ("run 2x2 2x2 --fast", ["--fast"]),
        ("run 2x3 4x5", ["A", "B", "3", "4"]),
        ("plan 2x3x3 5x3x3", ["A", "B", "broadcast"]),
        ("run 2x2 2", ["B:", "rank 1"]),
        ("run vector.npy 2x2 --trans-a", ["A:", "rank 1"]),
        ("run scalar.npy 2x2", ["A:", "rank 0"]),
        ("run 2x-2 2x2", ["A:", "not a shape"]),
        ("run absent.npy 2x2", ["A (absent.npy)", "No such file"]),
        ("run . 2x2", ["A (.)", "directory"]),
        ("plan 4000000000x4000000000 4000000000x1", ["A:", "overflow"]),
        ("plan 4000000000x1 1x4000000000", ["C:", "overflow"]),
        ("run 1x100000000 100000000x100000000", ["B:", "40 PB", "memory"]),
        ("run 100000000x1 1x100000000", ["C:", "memory"]),
        ("run f32.npy f64.npy", ["A (f32.npy) is f32", "B (f64.npy) is f64", "--dtype"]),
        ("run 2x2 2x2 --addend f64.npy", ["addend (f64.npy) is f64", "--dtype"]),
        ("run 2x2 2x3 --addend f32.npy", ["addend"]),
        ("run 2x2 2x3 --bias-file vector.npy", ["bias"]),
        ("run 2x2 2x2 --bias --bias-file vector.npy", ["not both"]),
        ("run f32.npy f32.npy --beta 2", ["--addend"]),
        ("run 2x2 2x2 --dtype i8", ["--dtype", "i8"]),
        ("run 2x2 2x2 --out-dtype f16", ["C", "f16"]),
        ("run 2x2 2x2 --alpha 1,5", ["--alpha", "1,5"]),
        ("run 2x2 2x2 --threads -1", ["--threads"]),
        ("run 2x2 2x2 --seed -1", ["--seed"]),
        ("run 2x2 2x2 --strategy quick", ["--strategy", "quick"]),
        ("run 2x2 2x2 --strategy k_zero", ["k_zero"]),
        ("run 2x2 2x2 --target abacus", ["abacus"]),
        ("run 2x2 2x2 --cases t.csv", ["not both"]),
        ("run --cases t.csv -o c.npy", ["-o"]),
        (["run", "two\nlines", "2x2"], ["two\\x0alines"]),
    ],
    ids=str,
)
def test_bad_arguments(batchmm, arguments, phrases):
    np.save("scalar", np.float32(1))
    np.save("vector", np.ones(2, "f4"))
    np.save("f32", np.ones((2, 2), "f4"))
    np.save("f64", np.ones((2, 2), "f8"))
    batchmm.refuse(arguments, *phrases)
