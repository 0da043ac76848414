"""PyTorch's tensors, and their gradients. This is imported only once a tensor has been seen."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
import torch

from batchmm import _arrays, _dtypes, _native

_native.register_torch(torch)

Function = Callable[..., torch.Tensor]


class TorchKind:
    """What `_general` needs of a kind of array. All go with `like`, on its device."""

    def __init__(self, like: torch.Tensor) -> None:
        self._device = like.device

    def adopt(self, operand: Any) -> torch.Tensor:
        if isinstance(operand, torch.Tensor):
            if operand.device != self._device:
                raise TypeError(f"the tensors are on {self._device} and on {operand.device}")
            return operand
        if self._device.type == "cuda":
            _arrays.require_number(operand, self._device)
        # PyTorch takes no read-only memory, negative strides or ml_dtypes.
        source = _arrays.as_numpy(operand)
        name = _dtypes.supported(source.dtype)
        array = np.require(source, _dtypes.numpy_dtype(name), ["C", "W", "A", "E"])
        bits = array.view(np.int16) if name == "bfloat16" else array
        tensor = torch.from_numpy(bits).view(getattr(torch, name))
        if self._device.type != "cuda":
            return tensor
        # A copy from the host could not be captured in a graph.
        return torch.full((), tensor.item(), dtype=tensor.dtype, device=self._device)

    def promote(self, tensors: Sequence[torch.Tensor]) -> str:
        name = _dtypes.name_of(reduce(torch.promote_types, (tensor.dtype for tensor in tensors)))
        return _dtypes.for_gpu(name) if self._device.type == "cuda" else name

    @staticmethod
    def cast(tensor: torch.Tensor, dtype: str) -> torch.Tensor:
        return tensor.to(getattr(torch, dtype))

    @classmethod
    def ready(cls, tensor: torch.Tensor, dtype: str) -> torch.Tensor:
        converted = cls.cast(tensor, dtype)
        if _native.is_ready(converted):
            return converted
        return converted.new_zeros(converted.shape).copy_(converted)

    @staticmethod
    def can_cast(source: str, target: str) -> bool:
        return torch.can_cast(getattr(torch, source), getattr(torch, target))

    @staticmethod
    def copy(result: torch.Tensor, out: torch.Tensor) -> None:
        out.copy_(result)


def require_readable(tensor: torch.Tensor) -> None:
    """Raise TypeError unless the tensor's values lie in strided memory of the CPU or a CUDA GPU."""
    if (
        tensor.device.type not in ("cpu", "cuda")
        or tensor.layout != torch.strided
        or tensor.is_nested
    ):
        layout = "nested" if tensor.is_nested else tensor.layout
        raise TypeError(
            f"batchmm takes strided CPU and CUDA tensors, not {layout} on {tensor.device}"
        )


def is_wrapped(tensor: torch.Tensor) -> bool:
    """Tell whether a subclass, a transform, a tracer or a mode must see what is done with it."""
    return type(tensor) not in (torch.Tensor, torch.nn.Parameter) or _native.torch_is_watching()


def unwatched_empty(like: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
    """Return a tensor that a trace will hold as a constant, with whatever is then written to it."""
    tracer: Any = torch._C._parse_dispatch_key("Tracer")
    with (
        torch._C._ExcludeDispatchKeyGuard(torch.DispatchKeySet(tracer)),
        torch._C._DisableTorchDispatch(),
        torch._C._DisableFuncTorch(),
    ):
        return like.new_empty(shape)


def needs_gradient(tensor: torch.Tensor) -> bool:
    return tensor.requires_grad and torch.is_grad_enabled()


def equivalent(form: int | str, alpha: float, beta: float) -> Function:
    """Return PyTorch's own function of a, b and perhaps the bias or addend."""
    if isinstance(form, str):
        return lambda a, b: torch.einsum(form, a, b)
    if form in (_native.BADDBMM, _native.ADDBMM):
        function = torch.baddbmm if form == _native.BADDBMM else torch.addbmm
        return lambda a, b, addend: function(addend.to(a.dtype), a, b, alpha=alpha, beta=beta)

    def multiply(a: torch.Tensor, b: torch.Tensor, bias: Any = None) -> torch.Tensor:
        if bias is None:
            return torch.bmm(a, b) if form == _native.BMM else a @ b
        # A bias has axes for M and N even where an operand is a vector.
        c = (a[None] if a.ndim == 1 else a) @ (b[:, None] if b.ndim == 1 else b) + bias
        c = c.squeeze(-2) if a.ndim == 1 else c
        return c.squeeze(-1) if b.ndim == 1 else c  # type: ignore[no-any-return]

    return multiply


class _Differentiable(torch.autograd.Function):
    """batchmm's result, with the gradients of PyTorch's equivalent."""

    @staticmethod
    def forward(ctx: Any, run: Function, same: Function, *tensors: torch.Tensor) -> torch.Tensor:
        ctx.same = same
        ctx.save_for_backward(*tensors)
        return run(*tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        needed = ctx.needs_input_grad[2:]
        with torch.enable_grad():
            # Views keep the two gradients apart when one tensor is both operands.
            inputs = [tensor.view_as(tensor) for tensor in ctx.saved_tensors]
            result = ctx.same(*inputs)
        found = iter(
            torch.autograd.grad(
                result,
                list(compress(inputs, needed)),
                gradients[0].to(result.dtype),
                create_graph=torch.is_grad_enabled(),
            )
        )
        return (None, None, *(next(found) if need else None for need in needed))


def differentiable(run: Function, same: Function, tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    result: torch.Tensor = _Differentiable.apply(run, same, *tensors)
    return result
