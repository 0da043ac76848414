"""The way of operands that the native module cannot take as they are: conversion, promotion, an
`out` of another dtype or shape, and gradients."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from batchmm import _arrays, _dtypes, _native
from batchmm._packed import Packed, unpacked


@dataclass(frozen=True)
class Call:
    """All of a product but its arrays. `form` is one of the native module's, or an equation."""

    form: int | str
    out_dtype: Any
    target: str | None
    strategy: str | None
    alpha: float = 1
    beta: float = 1

    def __call__(self, a: Any, b: Any, term: Any, out: Any) -> Any:
        """Multiply. `term` is the bias or the addend, or None."""
        out = _only_output(out)
        operands = [a, b] if term is None else [a, b, term]
        if any(map(_arrays.is_tensor, [*operands, out])):
            return self._with_tensors(operands, out)
        if any(map(_arrays.is_cupy, [*operands, out])):
            kind = _kind_of([*operands, out])
            if out is not None and not _arrays.is_cupy(out):
                raise TypeError(f"with CuPy's arrays, out must be one, not {type(out).__name__}")
            return self._compute(kind, operands, out)
        if out is not None and not isinstance(out, np.ndarray) and not _arrays.is_foreign(out):
            raise TypeError(f"out must be an array, not {type(out).__name__}")
        if out is None:
            result = self._compute(_arrays.NumpyKind(), operands, None)
            return _arrays.like_operands(result, operands, subclasses=isinstance(self.form, int))
        target = _arrays.as_numpy(out)
        if not target.flags.writeable:
            raise ValueError("out is read-only")
        self._compute(_arrays.NumpyKind(), operands, target)
        return out

    def _with_tensors(self, operands: list[Any], out: Any) -> Any:
        from batchmm import _tensors

        kind = _kind_of([*operands, out])
        if out is not None and not _arrays.is_tensor(out):
            raise TypeError(f"with tensors, out must be a tensor, not {type(out).__name__}")
        present = [each for each in [*operands, out] if _arrays.is_tensor(each)]
        wrapped = any(map(_tensors.is_wrapped, present))
        if not wrapped:
            for tensor in present:
                _tensors.require_readable(tensor)
            if not any(map(_tensors.needs_gradient, present)):
                return self._compute(kind, operands, out)
        if out is not None:
            raise RuntimeError(
                "out= cannot carry gradients, or take a subclassed or wrapped tensor"
            )

        tensors = _adopted(kind, [unpacked(each) for each in operands])
        dtype = self._promoted(kind, tensors)
        dtype = _dtypes.widened(dtype, self._result_dtype(dtype, None))
        tensors[:2] = [kind.cast(each, dtype) for each in tensors[:2]]
        same = _tensors.equivalent(self.form, self.alpha, self.beta)
        if wrapped:
            return kind.cast(same(*tensors), self._result_dtype(dtype, None))
        return _tensors.differentiable(
            lambda *all: self._compute(kind, [*all], None), same, tensors
        )

    @staticmethod
    def _promoted(kind: Any, arrays: list[Any]) -> str:
        """Return the inputs' dtype. A float32 bias or addend does not widen 16-bit ones."""
        names = [_dtypes.supported(array.dtype) for array in arrays]
        inputs: str = kind.promote(arrays[:2])
        keeps = inputs in _dtypes.HALVES and names[2:] == ["float32"]
        return inputs if keeps else _dtypes.supported(kind.promote(arrays))

    def _result_dtype(self, inputs: str, out: Any) -> str:
        if out is None:
            return inputs if self.out_dtype is None else _dtypes.supported(self.out_dtype)
        given = _dtypes.name_of(out.dtype)
        if self.out_dtype is not None and (wanted := _dtypes.name_of(self.out_dtype)) != given:
            raise TypeError(f"out_dtype is {wanted}, but out is {given}")
        return given

    def _compute(self, kind: Any, operands: list[Any], out: Any) -> Any:
        packed = operands[1] if isinstance(operands[1], Packed) else None
        # Only its dtype matters, unless it turns out that it must be unpacked.
        b = operands[1] if packed is None else packed._sample
        arrays = _adopted(kind, [unpacked(each) for each in [operands[0], b, *operands[2:]]])
        inputs = self._promoted(kind, arrays)
        wanted = self._result_dtype(inputs, None if out is None else kind.adopt(out))
        if not kind.can_cast(inputs, wanted):
            raise TypeError(f"cannot cast the result from {inputs} to {wanted}")
        # numpy.matmul alone lets integers wrap before they reach a wider `out`.
        if self.out_dtype is not None or isinstance(self.form, str):
            inputs = _dtypes.widened(inputs, wanted)
        # A sum of booleans is true if any product is.
        working = "int64" if inputs == "bool" else inputs
        stays_packed = packed is not None and packed.dtype == working and isinstance(self.form, int)
        if packed is not None and not stays_packed:
            arrays[1] = kind.adopt(packed.unpack())

        a, b = (kind.ready(array, working) for array in arrays[:2])
        term = None
        if len(arrays) > 2:
            is_wide = working in _dtypes.HALVES and _dtypes.name_of(arrays[2].dtype) == "float32"
            term = kind.ready(arrays[2], "float32" if is_wide else working)
        widens = working in _dtypes.HALVES and wanted not in (working, "bool")

        def run(into: Any) -> Any:
            return _native.product(
                self.form, a, packed if stays_packed else b, into, term, self.alpha, self.beta,
                widens, self.target, self.strategy, False,
            )  # fmt: skip

        if out is not None and inputs != "bool" and run(out) is not NotImplemented:
            return out
        result = run(None)
        if result is NotImplemented:
            raise TypeError("batchmm cannot read these tensors' memory here")
        if inputs == "bool":
            result = result != 0
        if out is None:
            return result if wanted == _dtypes.name_of(result.dtype) else kind.cast(result, wanted)
        self._require_fit(tuple(result.shape), tuple(out.shape), a.ndim, b.ndim)
        kind.copy(result, out)
        return out

    def _require_fit(self, result: tuple[int, ...], out: tuple[int, ...], *ranks: int) -> None:
        """As in NumPy, matmul may repeat its result over more batch axes."""
        core = sum(rank > 1 for rank in ranks) if self.form == _native.MATMUL else len(out)
        pairs = list(zip(reversed(result), reversed(out), strict=False))
        repeats = all(
            own == wide or (i >= core and own == 1) for i, (own, wide) in enumerate(pairs)
        )
        if len(out) < len(result) or core > len(result) or not repeats:
            raise ValueError(f"out has shape {out}, but the result has shape {result}")


def promoted_together(operands: list[Any], out: Any, out_dtype: Any) -> list[Any]:
    """Give all operands their common dtype, so that no early product rounds or wraps in less."""
    kind = _kind_of(operands)
    arrays = [kind.adopt(each) for each in operands]
    dtype = _dtypes.supported(kind.promote(arrays))
    out = _only_output(out)
    if out_dtype is None and out is not None:
        out_dtype = (
            out if _arrays.is_tensor(out) or _arrays.is_cupy(out) else _arrays.as_numpy(out)
        ).dtype
    if out_dtype is not None and kind.can_cast(dtype, wanted := _dtypes.name_of(out_dtype)):
        dtype = _dtypes.widened(dtype, wanted)
    return [kind.cast(array, dtype) for array in arrays]


def _kind_of(operands: list[Any]) -> Any:
    """Return the kind of array that all the operands are to become."""
    if tensors := list(filter(_arrays.is_tensor, operands)):
        from batchmm._tensors import TorchKind

        return TorchKind(tensors[0])
    if on_gpu := list(filter(_arrays.is_cupy, operands)):
        from batchmm._cupy import CupyKind

        return CupyKind(on_gpu[0])
    return _arrays.NumpyKind()


def _adopted(kind: Any, operands: list[Any]) -> list[Any]:
    """Return a, b and perhaps the term as arrays of one kind."""
    arrays = [kind.adopt(each) for each in operands[:2]]
    for term in operands[2:]:
        if type(term) in (int, float):
            for array in arrays:
                _dtypes.supported(array.dtype)
            number = np.asarray(term, _dtypes.of_number(term, kind.promote(arrays)))
            return [*arrays, kind.adopt(number)]
        arrays.append(kind.adopt(term))
    return arrays


def _only_output(out: Any) -> Any:
    """NumPy also takes `out` as a tuple of one."""
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out
