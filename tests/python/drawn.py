"""Arrays of small whole numbers, whose products are exact, in every kind of layout."""

import os

import ml_dtypes
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

FLOATS = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16]
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
DTYPES = [*FLOATS, *INTEGERS, np.bool_]

THINNING = int(os.environ.get("BATCHMM_TEST_THINNING", 1))
seeded = settings(max_examples=1500 // THINNING, deadline=None, derandomize=True, database=None)


def whole(shape, dtype=np.float32, seed=0):
    """Integer types get their whole range, so that sums wrap."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return np.asarray(rng.integers(0, 2**64, shape, np.uint64)).astype(dtype)
    return np.asarray(rng.integers(-2, 3, shape)).astype(dtype)


@st.composite
def arrays(draw, shape, dtype, writable=False):
    """Permuted, stepped and reversed; an input may also be broadcast, swapped or unaligned."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1, -3])) for _ in shape]
    stored = [shape[axis] * abs(steps[axis]) for axis in order]
    base = whole(stored, dtype, draw(st.integers(0, 9)))
    oddity = draw(st.sampled_from(["none"] * 6 + ["swapped", "unaligned", "broadcast"]))
    if oddity == "swapped" and base.dtype.kind != "V":
        base = base.astype(base.dtype.newbyteorder())
    if oddity == "unaligned":
        base = np.frombuffer(bytearray(b"\0" + base.tobytes()), base.dtype, offset=1).reshape(
            stored
        )
    array = base.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]
    if oddity == "broadcast" and shape and not writable:
        array = np.broadcast_to(array[:1], shape)
    return array


def exactly(function, *operands):
    """NumPy's result, with its 16-bit floats summed wider and rounded once."""
    dtype = np.result_type(*operands)
    if dtype.kind in "iub":
        return function(*(operand.astype(dtype) for operand in operands))
    return function(*(operand.astype(dtype).astype(float) for operand in operands)).astype(dtype)


def assert_same(actual, expected):
    assert (type(actual), actual.dtype, actual.shape) == (
        type(expected),
        expected.dtype,
        expected.shape,
    )
    assert (actual == expected).all()
