"""The contenders that multiply NumPy arrays."""

from collections.abc import Callable

import numpy as np

import batchmm

VERSION = f"with NumPy {np.__version__}"


def call_of(name: str, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Callable[[], object] | None:
    """Return what is timed, or None to decline the case."""
    match name:
        case "numpy":
            # Without BLAS, a 16-bit case takes up to a minute.
            return (lambda: np.matmul(a, b, out=c)) if a.itemsize > 2 else None
        case "python":
            return lambda: batchmm.matmul(a, b, out=c)
        case "einsum":
            return lambda: batchmm.einsum("...mk,...kn->...mn", a, b, out=c)
        case "baddbmm":
            try:
                x, y, z = (with_one_batch_axis(each, c.shape[:-2]) for each in (a, b, c))
            except ValueError:
                return None
            return lambda: batchmm.baddbmm(z, x, y, beta=0, out=z)
    raise ValueError(f"unknown contender '{name}'")


def with_one_batch_axis(array: np.ndarray, batch: tuple[int, ...]) -> np.ndarray:
    """Raises ValueError if that takes a copy, which would be another case."""
    matrix = array.shape[-2:]
    whole = array if array.shape[:-2] == batch else np.broadcast_to(array, batch + matrix)
    return whole.reshape((-1, *matrix), copy=False)
