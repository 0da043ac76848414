"""Brings lists, odd ndarrays and other DLPack producers to arrays that can be read in place."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from batchmm import _dtypes, _native

Array = npt.NDArray[Any]
_CPU_DEVICE = 1


def is_tensor(operand: object) -> bool:
    """Tell whether it is a PyTorch tensor, without importing PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(operand, torch.Tensor)


def is_cupy(operand: object) -> bool:
    """Tell whether it is a CuPy array, without importing CuPy."""
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(operand, cupy.ndarray)


def require_number(operand: Any, device: object) -> None:
    """Raise TypeError unless it may go to a GPU. Copying an array there would hide a long wait."""
    if is_tensor(operand) or is_cupy(operand) or np.ndim(operand) > 0:
        kind = f"{type(operand).__module__}.{type(operand).__name__}"
        raise TypeError(
            f"one operand is on {device}, so the others must be too, and of its kind, not {kind}"
        )


def is_foreign(operand: object) -> bool:
    """Tell whether it is a DLPack producer. A JAX tracer has only the first of the two methods."""
    if isinstance(operand, (np.ndarray, np.generic)):
        return False
    return hasattr(operand, "__dlpack__") and hasattr(operand, "__dlpack_device__")


def as_numpy(operand: Any) -> Array:
    """Return a plain ndarray, over the same memory if the operand has any."""
    name = type(operand).__name__
    if isinstance(operand, np.ndarray):
        if hasattr(operand, "mask"):
            raise TypeError("batchmm would ignore a masked array's mask; pass operand.filled(0)")
        # An array with units, for one, would pass its own on to the product.
        if type(operand).__array_ufunc__ is not np.ndarray.__array_ufunc__:
            raise TypeError(f"batchmm would bypass {name}'s arithmetic; pass np.asarray(operand)")
        return np.asarray(operand)
    if not is_foreign(operand):
        array = np.asarray(operand)
        if array.dtype == object and array.ndim == 0:
            raise TypeError(f"batchmm takes dense arrays of numbers, not an object of type {name}")
        return array
    if (device := operand.__dlpack_device__()[0]) != _CPU_DEVICE:
        raise TypeError(f"batchmm takes arrays in the CPU's memory, not on DLPack device {device}")
    bits = _native.bfloat16_bits(operand)
    return np.from_dlpack(operand) if bits is None else bits.view(_dtypes.numpy_dtype("bfloat16"))


class NumpyKind:
    """What `_general` needs of a kind of array."""

    def adopt(self, operand: Any) -> Array:
        return as_numpy(operand)

    def promote(self, arrays: Sequence[Array]) -> str:
        return np.result_type(*arrays).name

    def cast(self, array: Array, dtype: str) -> Array:
        return array.astype(_dtypes.numpy_dtype(dtype), copy=False)

    def ready(self, array: Array, dtype: str) -> Array:
        converted = self.cast(array, dtype)
        return converted if _native.is_ready(converted) else converted.copy()

    def can_cast(self, source: str, target: str) -> bool:
        # NumPy does not know that bfloat16 is of the floating kind.
        source, target = (("float32" if name == "bfloat16" else name) for name in (source, target))
        return bool(np.can_cast(source, target, "same_kind"))

    def copy(self, result: Array, out: Array) -> None:
        np.copyto(out, result, casting="unsafe")


def like_operands(result: Any, operands: Sequence[Any], *, subclasses: bool) -> Any:
    """Return a new result as the kind of array that the caller passed.

    numpy.matmul keeps `subclasses` of ndarray, and numpy.einsum does not.
    """
    for operand in operands:
        if is_foreign(operand) and hasattr(operand, "__array_namespace__"):
            return operand.__array_namespace__().asarray(np.asarray(result))
    derived = [x for x in operands if isinstance(x, np.ndarray) and type(x) is not np.ndarray]
    if not (subclasses and derived):
        return result
    foremost = max(derived, key=lambda operand: operand.__array_priority__)
    return foremost.__array_wrap__(np.asarray(result))
