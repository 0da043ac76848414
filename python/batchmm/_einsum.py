"""einsum. The C++ library makes any two operands one product, and opt_einsum orders more."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from batchmm import _arrays
from batchmm._general import promoted_together
from batchmm._packed import unpacked
from batchmm._products import multiply


def einsum(
    equation: str,
    *operands: Any,
    out: Any = None,
    out_dtype: Any = None,
    target: str | None = None,
    strategy: str | None = None,
    optimize: object = None,
) -> Any:
    """Evaluate an equation in numpy.einsum's notation, such as "bhqd,bhkd->bhqk".

    Two operands become one strided product, with no copy. More are multiplied pair by pair in the
    order that opt_einsum finds, and each pair's result is rounded. One operand gives a new array,
    never a view. `optimize` is ignored, and is there so that NumPy's calls work unchanged. The
    other keywords are those of `matmul`.
    """
    if not isinstance(equation, str):
        raise TypeError(f"the equation must be a str, not {type(equation).__name__}")
    if len(operands) == 2:
        a, b = operands
        return multiply(equation, a, b, None, 1.0, 1.0, out, out_dtype, target, strategy)
    equation, (a, b) = _down_to_two(equation, list(operands), out, out_dtype, target, strategy)
    result = multiply(equation, a, b, None, 1.0, 1.0, out, out_dtype, target, strategy)
    if (
        out is not None
        or len(operands) == 1
        or _arrays.is_tensor(result)
        or _arrays.is_cupy(result)
    ):
        return result
    return _arrays.like_operands(result, operands, subclasses=False)


def tensordot(a: Any, b: Any, axes: int | Sequence[int | Sequence[int]] = 2) -> Any:
    """Sum products over the given axes, as numpy.tensordot does, with no copy."""
    a_shape, b_shape = tuple(np.shape(a)), tuple(np.shape(b))
    pairs: Any = (range(-axes, 0), range(axes)) if isinstance(axes, (int, np.integer)) else axes
    a_axes, b_axes = (list(each) if np.iterable(each) else [each] for each in pairs)
    letters = list(string.ascii_letters)
    if (ranks := len(a_shape) + len(b_shape)) > len(letters):
        raise ValueError(f"tensordot takes {len(letters)} axes in all, not {ranks}")
    a_term, b_term = letters[: len(a_shape)], letters[len(a_shape) : ranks]
    try:
        for in_a, in_b in zip(a_axes, b_axes, strict=True):
            if a_shape[in_a] != b_shape[in_b] or a_term[in_a] in b_term or b_term[in_b] in a_term:
                raise ValueError
            b_term[in_b] = a_term[in_a]
    except (ValueError, IndexError):
        raise ValueError(f"tensordot cannot pair axes {axes} of {a_shape} and {b_shape}") from None
    kept = [letter for letter in a_term + b_term if (letter in a_term) != (letter in b_term)]
    return einsum(f"{''.join(a_term)},{''.join(b_term)}->{''.join(kept)}", a, b)


def transpose(array: Any, axes: Sequence[int]) -> Any:
    """Return a view with its axes in this order. opt_einsum asks its backends for this."""
    return array.permute(*axes) if _arrays.is_tensor(array) else array.transpose(axes)


def _down_to_two(
    equation: str,
    operands: list[Any],
    out: Any,
    out_dtype: Any,
    target: str | None,
    strategy: str | None,
) -> tuple[str, tuple[Any, ...]]:
    """Return the last step of an equation, having done all the others."""
    inputs, arrow, output = equation.partition("->")
    if (terms := inputs.count(",") + 1) != len(operands):
        raise ValueError(f"einsum '{equation}' names {terms} operands, but has {len(operands)}")
    if terms == 1:
        # True is the one factor that changes neither a value nor a dtype.
        return f"{inputs},{arrow}{output}", (operands[0], np.True_)

    import opt_einsum

    operands = [unpacked(each) for each in operands]
    shapes = [tuple(np.shape(each)) for each in operands]
    try:
        _, path = opt_einsum.contract_path(equation, *shapes, shapes=True)
    except (ValueError, IndexError) as error:
        raise ValueError(f"einsum '{equation}' on shapes {shapes}: {error}") from None
    operands = promoted_together(operands, out, out_dtype)
    *first_steps, last_step = path.contraction_list
    for places, _, step, *_ in first_steps:
        pair = [operands.pop(place) for place in places]
        operands.append(einsum(_in_letters(step), *pair, target=target, strategy=strategy))
    return _in_letters(last_step[2]), tuple(operands[place] for place in last_step[0])


def _in_letters(equation: str) -> str:
    """opt_einsum may name the axes under an ellipsis with characters beyond the Latin letters."""
    import opt_einsum

    renamed: str = opt_einsum.parser.convert_to_valid_einsum_chars(equation)
    return renamed
