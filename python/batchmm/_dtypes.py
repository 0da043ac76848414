"""Element types by name, which NumPy and PyTorch share."""

from typing import Any

import numpy as np

_FLOATS = {"float32": "f32", "float64": "f64", "bfloat16": "bf16", "float16": "f16"}
_INTEGERS = {f"{sign}int{bits}": f"i{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
LIBRARY_NAMES = _FLOATS | _INTEGERS
_LONG_NAMES = {short: name for name, short in _FLOATS.items()} | {"bfloat16": "bfloat16"}
HALVES = ("float16", "bfloat16")


def name_of(dtype: Any) -> str:
    """Return NumPy's name for a NumPy or PyTorch dtype, or for one of batchmm's, such as "bf16"."""
    if isinstance(dtype, str) and dtype in _LONG_NAMES:
        return _LONG_NAMES[dtype]
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return str(np.dtype(dtype).name)


def supported(dtype: Any) -> str:
    """Return the dtype's name, or raise TypeError if batchmm cannot multiply it."""
    name = name_of(dtype)
    if name not in LIBRARY_NAMES and name != "bool":
        taken = f"{', '.join(_FLOATS)}, integers and bool"
        raise TypeError(f"batchmm does not support dtype {name}; it takes {taken}")
    return name


def for_gpu(name: str) -> str:
    """Return the name, or raise TypeError if batchmm cannot multiply that dtype on a GPU."""
    if name not in _FLOATS:
        raise TypeError(f"on a GPU batchmm multiplies {', '.join(_FLOATS)}, not {name}")
    return name


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        # Importing it teaches NumPy the name.
        import ml_dtypes  # noqa: F401
    return np.dtype(name)


def widened(inputs: str, result: str) -> str:
    """Return the dtype in which to multiply, so that no sum wraps in less than the result holds."""
    if inputs in _FLOATS or result not in LIBRARY_NAMES:
        return inputs
    if result in _INTEGERS:
        return result
    return np.promote_types(inputs, "float32" if result in HALVES else result).name


def of_number(number: float, inputs: str) -> str:
    """Return the dtype for a Python number, which as in NumPy 2 widens no array of its kind."""
    if inputs in HALVES:
        return "float32"
    if inputs in _FLOATS or (inputs in _INTEGERS and isinstance(number, int)):
        return inputs
    return np.asarray(number).dtype.name
