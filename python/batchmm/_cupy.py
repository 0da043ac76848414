"""CuPy's arrays. This is imported only once one has been seen."""

from typing import Any

import cupy
import numpy as np

from batchmm import _arrays, _dtypes, _native

_native.register_cupy(cupy)


class CupyKind(_arrays.NumpyKind):
    """What `_general` needs of a kind of array. All go with `like`, on its GPU."""

    def __init__(self, like: Any) -> None:
        self._device = like.device

    def adopt(self, operand: Any) -> Any:
        if not isinstance(operand, cupy.ndarray):
            _arrays.require_number(operand, f"GPU {self._device.id}")
        elif operand.device.id != self._device.id:
            raise TypeError(f"the arrays are on GPUs {self._device.id} and {operand.device.id}")
        with self._device:
            return cupy.asarray(operand)

    def promote(self, arrays: Any) -> str:
        return _dtypes.for_gpu(np.result_type(*(array.dtype for array in arrays)).name)

    def cast(self, array: Any, dtype: str) -> Any:
        with self._device:
            return super().cast(array, dtype)

    def ready(self, array: Any, dtype: str) -> Any:
        # CuPy copies an array to the current GPU, wherever it is.
        with self._device:
            return super().ready(array, dtype)

    def copy(self, result: Any, out: Any) -> None:
        with self._device:
            cupy.copyto(out, result, casting="unsafe")
