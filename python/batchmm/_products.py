"""matmul and PyTorch's three batched products.

Each tries the native module first, which takes the usual operands in well under a microsecond.
"""

from typing import Any

from batchmm._general import Call
from batchmm._native import ADDBMM, BADDBMM, BMM, MATMUL, product


def matmul(
    a: Any,
    b: Any,
    *,
    bias: Any = None,
    out: Any = None,
    out_dtype: Any = None,
    target: str | None = None,
    strategy: str | None = None,
) -> Any:
    """Return `a @ b + bias`, by numpy.matmul's rules for vectors, broadcasting and promotion.

    Args:
        a: [batch..., M, K], or a vector [K].
        b: [batch..., K, N], a vector [K], or what `pack` returns.
        bias: [N] or [batch..., 1, N]. It is added before the one rounding.
        out: Receives the result. It may be one of the operands.
        out_dtype: The result's dtype. With 16-bit inputs, float32 keeps the sums unrounded.
            Integers are multiplied in it, so int8 sums do not wrap in int32.
        target: "cpu", "cuda", or an Ascend chip such as "950pr", whose kernels run on a model of
            it. The default is where the operands are.
        strategy: Use this one, not the planner's choice. On the CPU no bit changes.

    Raises:
        TypeError: A dtype is not supported.
        ValueError: The shapes do not fit, or the target or strategy cannot do the product.
    """
    if out_dtype is None:
        result = product(MATMUL, a, b, out, bias, 1.0, 1.0, False, target, strategy, False)
        if result is not NotImplemented:
            return result
    return Call(MATMUL, out_dtype, target, strategy)(a, b, bias, out)


def bmm(
    a: Any,
    b: Any,
    *,
    out: Any = None,
    out_dtype: Any = None,
    target: str | None = None,
    strategy: str | None = None,
) -> Any:
    """Return `a @ b` for [batch, M, K] and [batch, K, N]. The keywords are those of `matmul`."""
    return multiply(BMM, a, b, None, 1.0, 1.0, out, out_dtype, target, strategy)


def baddbmm(
    input: Any,
    a: Any,
    b: Any,
    *,
    beta: float = 1,
    alpha: float = 1,
    out: Any = None,
    out_dtype: Any = None,
    target: str | None = None,
    strategy: str | None = None,
) -> Any:
    """Return `beta * input + alpha * bmm(a, b)`, rounded once.

    `input` broadcasts to the result, and may be `out`. With `beta` 0 it is not read, so its NaNs do
    not spread. The other keywords are those of `matmul`.
    """
    return _scaled(BADDBMM, a, b, input, alpha, beta, out, out_dtype, target, strategy)


def addbmm(
    input: Any,
    a: Any,
    b: Any,
    *,
    beta: float = 1,
    alpha: float = 1,
    out: Any = None,
    out_dtype: Any = None,
    target: str | None = None,
    strategy: str | None = None,
) -> Any:
    """Return `beta * input + alpha * bmm(a, b).sum(0)`, as one long sum that is rounded once.

    The keywords are those of `baddbmm`.
    """
    return _scaled(ADDBMM, a, b, input, alpha, beta, out, out_dtype, target, strategy)


def _scaled(form: int, a: Any, b: Any, addend: Any, alpha: Any, beta: Any, *rest: Any) -> Any:
    if addend is None:
        raise TypeError("input must be an array, not None; bmm takes none")
    if getattr(alpha, "requires_grad", False) or getattr(beta, "requires_grad", False):
        raise TypeError("alpha and beta get no gradients; scale an operand or the result instead")
    try:
        alpha, beta = float(alpha), float(beta)
    except TypeError:
        raise TypeError(
            f"alpha and beta must be real numbers, not {alpha!r} and {beta!r}"
        ) from None
    return multiply(form, a, b, addend, alpha, beta, *rest)


def multiply(
    form: int | str,
    a: Any,
    b: Any,
    term: Any,
    alpha: float,
    beta: float,
    out: Any,
    out_dtype: Any,
    target: str | None,
    strategy: str | None,
) -> Any:
    """Compute any form. `matmul` repeats these lines to save a call."""
    if out_dtype is None:
        result = product(form, a, b, out, term, alpha, beta, False, target, strategy, False)
        if result is not NotImplemented:
            return result
    return Call(form, out_dtype, target, strategy, alpha, beta)(a, b, term, out)
