"""A case's operands as NumPy arrays, for python.cpp."""

import ml_dtypes
import numpy as np

DTYPES = {"f64": np.float64, "f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}


def array_over(
    memory: memoryview, dtype_name: str, shape: tuple[int, ...], strides: tuple[int, ...]
) -> np.ndarray:
    """The strides count elements."""
    dtype = np.dtype(DTYPES[dtype_name])
    return np.ndarray(shape, dtype, memory, strides=[step * dtype.itemsize for step in strides])
