"""Plans, predicted profiles and tunings, as objects that print and draw themselves."""

import html
import operator
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from batchmm import _arrays, _dtypes, _native
from batchmm._packed import Packed

Chip = str | Mapping[str, float | str]


class _Report:
    """Prints as the command's text. Each of `fields` is also an attribute."""

    def __init__(self, text: str, fields: dict[str, Any]) -> None:
        self._text = text.rstrip("\n")
        self.fields = fields

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["fields"][name]
        except KeyError:
            raise AttributeError(f"a {type(self).__name__} has no field {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __repr__(self) -> str:
        return self._text

    def _picture(self) -> str:
        return ""

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._text)}</pre>{self._picture()}"


class Profile(_Report):
    """What the device model predicts for a plan, such as `kernel_us`. None of it is measured."""

    def __init__(self, native: _native.Profile, plan: "Plan") -> None:
        super().__init__(native.explain(), plan.fields | native.record())
        self._native = native

    def svg(self) -> str:
        """Return a picture of the busiest core's pipes."""
        return self._native.svg()

    def trace(self) -> str:
        """Return every core's timeline, as JSON for Perfetto."""
        return self._native.trace()

    def _picture(self) -> str:
        return self.svg()


class Plan(_Report):
    """The `strategy` for a product, its tiling, and why each earlier strategy declined."""

    def __init__(self, native: _native.Plan) -> None:
        super().__init__(native.explain(), native.record())
        self._native = native

    def svg(self) -> str:
        """Return a picture of which core takes which work. Ascend targets only."""
        return self._native.svg()

    def profile(self) -> Profile:
        """Predict the plan's times. Ascend targets only."""
        return Profile(self._native.profile(), self)

    def tune(self) -> "Tuning":
        """Search the device model for a faster plan. Ascend targets only."""
        return Tuning(self._native.tune())

    def _picture(self) -> str:
        return self.svg() if "chip" in self.fields else ""


class Tuning(_Report):
    """The `best` plan that a search found, and its predicted `gain`."""

    def __init__(self, native: _native.Tuning) -> None:
        super().__init__(native.explain(), native.record())
        self.best = Plan(native.best())


def _describe(operand: Any) -> tuple[list[int], list[int], str | None]:
    """Return the shape, the strides (none for a dense operand) and the dtype, if it has one."""
    is_list = isinstance(operand, list)
    if isinstance(operand, tuple) or (is_list and all(isinstance(x, Integral) for x in operand)):
        return [operator.index(extent) for extent in operand], [], None
    if isinstance(operand, Packed):
        return list(operand.shape), [], operand.dtype
    if _arrays.is_tensor(operand):
        return list(operand.shape), list(operand.stride()), _dtypes.supported(operand.dtype)
    on_gpu = _arrays.is_cupy(operand)
    array = operand if on_gpu else _arrays.as_numpy(operand)
    strides = [stride // array.itemsize for stride in array.strides]
    return (
        list(array.shape),
        strides if on_gpu or _native.is_ready(array) else [],
        _dtypes.supported(array.dtype),
    )


def _library_name(dtype: Any) -> str:
    name = _dtypes.supported(dtype)
    return _dtypes.LIBRARY_NAMES["int64" if name == "bool" else name]


def plan(
    a: Any,
    b: Any,
    *,
    dtype: Any = None,
    out_dtype: Any = None,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: bool = False,
    target: Chip | None = None,
    strategy: str | None = None,
    tiling: Mapping[str, int] | None = None,
    hf32: bool = False,
    tf32: bool = False,
    b_nz: bool = False,
    first_launch: bool = False,
) -> Plan:
    """Plan `a @ b` without computing it.

    Args:
        a: An array or tensor, of which only the layout is read, or a logical shape as a tuple
            or a list of integers.
        b: Likewise. What `pack` returns is planned as a dense array.
        dtype: That of the inputs. The default is the arrays', or float32 for shapes.
        out_dtype: That of the result.
        trans_a: A is stored with its last two axes swapped. An array's strides show this anyway.
        trans_b: Likewise.
        bias: Whether there is one, of N elements.
        target: "cpu", "cuda", an Ascend chip such as "950pr", or a dict that describes a chip. The
            default is where `a` is.
        strategy: Use this one, not the planner's choice.
        tiling: Ascend targets: fields to set, such as {"base_m": 128}.
        hf32: Ascend targets: float32 inputs may be rounded to 10 fraction bits.
        tf32: Target cuda: likewise.
        b_nz: Ascend targets: B is stored in FRACTAL_NZ.
        first_launch: Ascend targets: predict a launch without warm-up.
    """
    (a_shape, a_strides, a_dtype), (b_shape, b_strides, b_dtype) = _describe(a), _describe(b)
    if dtype is None and a_dtype and b_dtype and a_dtype != b_dtype:
        raise TypeError(f"a is {a_dtype} but b is {b_dtype}; give dtype to plan for one of them")
    inputs = _library_name((a_dtype or b_dtype or "float32") if dtype is None else dtype)
    if len(a_shape) == 1:
        a_shape, a_strides = [1, *a_shape], a_strides and [0, *a_strides]
    if len(b_shape) == 1:
        b_shape, b_strides = [*b_shape, 1], b_strides and [*b_strides, 0]
    on_gpu = _arrays.is_cupy(a) or (_arrays.is_tensor(a) and a.is_cuda)
    return Plan(
        _native.Plan(
            _native.Layout(inputs, a_shape, a_strides, bool(trans_a)),
            _native.Layout(inputs, b_shape, b_strides, bool(trans_b)),
            inputs if out_dtype is None else _library_name(out_dtype),
            _native.Layout(inputs, b_shape[-1:], [], False) if bias else None,
            dict(target)
            if isinstance(target, Mapping)
            else target or ("cuda" if on_gpu else "cpu"),
            strategy,
            dict(tiling or {}),
            bool(hf32),
            bool(tf32),
            bool(b_nz),
            bool(first_launch),
        )
    )


def profile(a: Any, b: Any, *, target: Chip = "950pr", **options: Any) -> Profile:
    """Predict the times of `a @ b` on an Ascend chip. The arguments are those of `plan`."""
    return plan(a, b, target=target, **options).profile()
