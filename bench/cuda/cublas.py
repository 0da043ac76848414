"""cuBLAS's strided-batched GEMM, called as a careful user would: without copies, with a shared B's
batch folded into M where the strides allow, and in as few calls as they allow."""

import ctypes
import itertools
from collections.abc import Callable
from ctypes import c_int64, c_void_p

import torch

_TYPES = {torch.float32: 0, torch.float64: 1, torch.float16: 2, torch.bfloat16: 14}
_COMPUTE_32F, _COMPUTE_64F = 68, 70
_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
_DEFAULT_ALGORITHM = -1

Axis = tuple[int, int, int, int]  # The extent, then the strides of A, B and C.


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"cuBLAS gave status {status}")


def _joined(outer: Axis, inner: Axis) -> Axis | None:
    if inner[0] == 1 or outer[0] == 1:
        return outer if inner[0] == 1 else inner
    fits = all(wide == inner[0] * near for wide, near in zip(outer[1:], inner[1:], strict=True))
    return (outer[0] * inner[0], *inner[1:]) if fits else None


class Cublas:
    def __init__(self, library: ctypes.CDLL, workspace: torch.Tensor) -> None:
        self._library, self._workspace, self._handle = library, workspace, c_void_p()
        _check(library.cublasCreate_v2(ctypes.byref(self._handle)))
        _check(library.cublasSetMathMode(self._handle, _DISALLOW_REDUCED_PRECISION_REDUCTION))
        place = c_void_p(workspace.data_ptr()), c_int64(workspace.nbytes)
        _check(library.cublasSetWorkspace_v2(self._handle, *place))

    def prepare(self, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> Callable[[], None]:
        """Return a function that multiplies on the default stream."""
        *batch, m, n = c.shape
        k = a.shape[-1]
        a, b = a.expand(*batch, m, k), b.expand(*batch, k, n)
        axes: list[Axis] = [(1, 0, 0, 0)]
        for i, extent in enumerate(batch):
            axis = (extent, a.stride(i), b.stride(i), c.stride(i))
            axes[-1:] = [both] if (both := _joined(axes[-1], axis)) else [axes[-1], axis]
        rows: Axis = (m, a.stride(-2), 0, n)
        a_by_rows, b_by_rows = a.stride(-1) == 1, b.stride(-1) == 1
        if a_by_rows and axes[-1][2] == 0 and (folded := _joined(axes[-1], rows)):
            rows, axes[-1] = folded, (1, 0, 0, 0)
        count, a_stride, b_stride, c_stride = strided = max(axes)
        axes.remove(strided)
        a_leading = max(rows[1], k) if a_by_rows else a.stride(-1)
        b_leading = max(b.stride(-2), n) if b_by_rows else b.stride(-1)

        is_f64 = c.dtype == torch.float64
        one, zero = ((ctypes.c_double if is_f64 else ctypes.c_float)(x) for x in (1, 0))
        kind = _TYPES[c.dtype]
        calls = []
        for index in itertools.product(*(range(axis[0]) for axis in axes)):
            a_at, b_at, c_at = (
                c_void_p(
                    x.data_ptr()
                    + x.itemsize * sum(i * axis[which] for i, axis in zip(index, axes, strict=True))
                )
                for which, x in enumerate((a, b, c), 1)
            )
            # Its matrices are column-major, so it is asked for the transpose of C.
            calls.append((
                self._handle, int(not b_by_rows), int(not a_by_rows),
                c_int64(n), c_int64(rows[0]), c_int64(k), ctypes.byref(one),
                b_at, kind, c_int64(b_leading), c_int64(b_stride),
                a_at, kind, c_int64(a_leading), c_int64(a_stride), ctypes.byref(zero),
                c_at, kind, c_int64(n), c_int64(c_stride), c_int64(count),
                _COMPUTE_64F if is_f64 else _COMPUTE_32F, _DEFAULT_ALGORITHM,
            ))  # fmt: skip

        def run() -> None:
            for arguments in calls:
                _check(self._library.cublasGemmStridedBatchedEx_64(*arguments))

        return run
