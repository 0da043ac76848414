"""A constant right operand, prepared once."""

from typing import Any

import numpy as np

from batchmm import _arrays, _dtypes, _native


class Packed(_native.Packed):
    """A copy of a constant operand in the order in which this CPU's kernels read it.

    Pass it in place of `b`, or write `a @ packed`. It never changes, and any number of threads may
    use it at once.
    """

    # Makes an ndarray's `@` give way to __rmatmul__.
    __array_ufunc__ = None

    def __init__(self, b: Any) -> None:
        kind: Any = _arrays.NumpyKind()
        if _arrays.is_tensor(b):
            from batchmm import _tensors

            kind = _tensors.TorchKind(b)
            if _tensors.is_wrapped(b) or _tensors.needs_gradient(b):
                raise ValueError(
                    "a packed operand is a constant without a gradient; pack a plain b.detach(), "
                    "outside any transform, tracer or dispatch mode"
                )
            _tensors.require_readable(b)
        array = kind.adopt(b)
        self.dtype = _dtypes.supported(array.dtype)
        """NumPy's name for the dtype."""
        if self.dtype == "bool":
            raise TypeError("batchmm cannot pack dtype bool; convert it to an integer type")
        super().__init__(kind.ready(array, self.dtype))
        # An array of the operand's kind and dtype, which holds none of its memory.
        self._sample = array.new_empty(0) if _arrays.is_tensor(array) else array.flat[:0]

    def unpack(self) -> Any:
        """Return the operand's values as a new array or tensor."""
        if _arrays.is_tensor(self._sample):
            from batchmm import _tensors

            values: Any = _tensors.unwatched_empty(self._sample, self.shape)
        else:
            values = np.empty(self.shape, _dtypes.numpy_dtype(self.dtype))
        self._unpack_into(values)
        return values

    def __rmatmul__(self, a: Any) -> Any:
        # That module imports this one.
        from batchmm._products import matmul

        return matmul(a, self)

    def __reduce__(self) -> tuple[Any, ...]:
        # The packed form belongs to one CPU, so the values are what is stored.
        return (Packed, (self.unpack(),))

    def __repr__(self) -> str:
        return f"batchmm.Packed(shape={self.shape}, dtype={self.dtype})"


def pack(b: Any) -> Packed:
    """Prepare a constant `b` of at least two axes, such as `weight.T`, for many products.

    The result takes the place of `b`, and gives the same bits. It is a copy, so later changes to
    `b` do not reach it.
    """
    return Packed(b)


def unpacked(operand: Any) -> Any:
    """Return a packed operand's values, and any other operand as it is."""
    return operand.unpack() if isinstance(operand, Packed) else operand
