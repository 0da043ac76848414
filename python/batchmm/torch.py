"""Routes PyTorch's own matrix products on the CPU to batchmm.

    import batchmm.torch
    batchmm.torch.enable()

The kernels here sit in PyTorch's dispatcher, so autograd, autocast and the compiler work above them
as they do above PyTorch's own, which still get every call that batchmm cannot take.
"""

import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import torch
from torch import DispatchKey, DispatchKeySet, Tensor

from batchmm import _tensors  # noqa: F401 (It tells the native module of PyTorch.)
from batchmm._native import ADDBMM, ADDMM, BADDBMM, BMM, MATMUL, MM, product, torch_is_watching

__all__ = ["disable", "enable"]

_Kernel = Callable[..., Any]

_CPU = DispatchKeySet(DispatchKey.CPU)
_AUTOGRAD = _CPU.add(DispatchKey.AutogradCPU)
# Any further key stands for something that must see the call: a mode, a transform, a lazy view.
_PLAIN_KEYS = {_AUTOGRAD.raw_repr(), _AUTOGRAD.add(DispatchKey.ADInplaceOrView).raw_repr()}
_LARGEST_SCALAR = torch.finfo(torch.float32).max


def _try(
    form: int, a: Tensor, b: Tensor, out: Any, addend: Any = None, alpha: Any = 1, beta: Any = 1
) -> Any:
    """Return the product, or NotImplemented if the call, or its error, is left to PyTorch."""
    try:
        return product(form, a, b, out, addend, alpha, beta, False, None, None, True)
    except ValueError:
        return NotImplemented


def _takes_scalars(alpha: Any, beta: Any) -> bool:
    """PyTorch has its own ways to narrow a scalar, and may skip the product if alpha is 0."""
    if isinstance(alpha, complex) or isinstance(beta, complex):
        return False
    return bool(0 < abs(alpha) <= _LARGEST_SCALAR and abs(beta) <= _LARGEST_SCALAR)


def _plain(form: int, stock: _Kernel) -> _Kernel:
    def kernel(a: Tensor, b: Tensor, **out: Tensor) -> Any:
        result = _try(form, a, b, out.get("out"))
        return stock(a, b, **out) if result is NotImplemented else result

    return kernel


def _adding(form: int, stock: _Kernel, in_place: bool) -> _Kernel:
    def kernel(addend: Tensor, a: Tensor, b: Tensor, **named: Any) -> Any:
        alpha, beta = named.get("alpha", 1), named.get("beta", 1)
        if not named or _takes_scalars(alpha, beta):
            out = addend if in_place else named.get("out")
            result = _try(form, a, b, out, addend, alpha, beta)
            if result is not NotImplemented:
                return result
        return stock(addend, a, b, **named)

    return kernel


def _matmul(stock: _Kernel, least_b_rank: int) -> _Kernel:
    """PyTorch's own matmul would copy a broadcast operand before it called bmm."""

    def kernel(a: Tensor, b: Tensor, **out: Tensor) -> Any:
        if a.ndim > 2 or b.ndim >= least_b_rank:
            result = _try(MATMUL, a, b, out.get("out"))
            if result is not NotImplemented:
                return result
        return stock(a, b, **out)

    return kernel


def _matmul_above_autograd(stock: _Kernel, least_b_rank: int) -> _Kernel:
    """Leave a call that autograd follows to PyTorch's matmul, whose steps it can differentiate."""

    def kernel(keys: DispatchKeySet, a: Tensor, b: Tensor, out: Tensor | None = None) -> Any:
        ranks = a.ndim, b.ndim
        if (
            (ranks[0] > 2 or ranks[1] >= least_b_rank)
            and not ((a.requires_grad or b.requires_grad) and torch.is_grad_enabled())
            and a.dtype.is_floating_point
            and keys.raw_repr() in _PLAIN_KEYS
            and not torch_is_watching()
            and (out is None or not (out.requires_grad or out.is_inference()))
        ):
            result = _try(MATMUL, a, b, out)
            if result is not NotImplemented:
                if out is not None:
                    torch.autograd.graph.increment_version(out)
                return result
        if out is not None:
            return stock(a, b, out=out)
        # The same call that PyTorch's matmul would make, without the cost of boxing.
        return torch.mm(a, b) if ranks == (2, 2) else stock(a, b)

    return kernel


@cache
def _stock(operator: str) -> _Kernel:
    """Return PyTorch's own kernel. The first call must come before the operator is overridden."""
    kernel: Any = torch.library.get_kernel(f"aten::{operator}", "CPU")
    return partial(kernel.call_boxed, _CPU)


def _kernels(linear: bool) -> dict[tuple[str, str], _Kernel]:
    """Return the kernel for each operator and dispatch key."""
    plain = {"bmm": BMM} | ({"mm": MM} if linear else {})
    adding = {"baddbmm": BADDBMM, "addbmm": ADDBMM} | ({"addmm": ADDMM} if linear else {})
    kernels = {}
    for name, form in plain.items():
        for operator in (name, f"{name}.out"):
            kernels[operator, "CPU"] = _plain(form, _stock(operator))
    for name, form in adding.items():
        for operator in (name, f"{name}.out", f"{name}_"):
            kernels[operator, "CPU"] = _adding(form, _stock(operator), operator.endswith("_"))
    # Without batch axes, matmul is mm if b is a matrix. Otherwise it is mv or dot, which stay.
    least_b_rank = 2 if linear else 3
    for operator in ("matmul", "matmul.out"):
        kernels[operator, "CPU"] = _matmul(_stock(operator), least_b_rank)
        kernels[operator, "AutogradCPU"] = _matmul_above_autograd(_stock(operator), least_b_rank)
    return kernels


def _hide_from_compiler(kernel: _Kernel) -> None:
    """After a graph break, Dynamo would try to compile the kernel's own frame.

    torch.compiler.disable would import Dynamo, and add a wrapper to every call.
    """
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(kernel.__code__, frames._FrameExecStrategy(skip, skip))


def _override(linear: bool) -> torch.library.Library:
    library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for (operator, key), kernel in _kernels(linear).items():
            _hide_from_compiler(kernel)
            library.impl(operator, kernel, key, with_keyset=key != "CPU")  # type: ignore[no-untyped-call]
    return library


class _Routing:
    """The state of the process. `linear` is None while nothing is routed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._linear: bool | None = None
        self._library: Any = None

    def switch(self, linear: bool | None) -> bool | None:
        """Set the state, and return the one before."""
        with self._lock:
            before = self._linear
            if linear != before:
                if self._library is not None:
                    self._library._destroy()
                    self._library = self._linear = None
                if linear is not None:
                    self._library, self._linear = _override(linear), linear
            return before


_routing = _Routing()


class _Change(AbstractContextManager[None]):
    """Takes effect when it is made, so that it works with and without `with`."""

    def __init__(self, linear: bool | None) -> None:
        self._linear = linear
        self._before = [_routing.switch(linear)]
        self._was_entered = False

    def __enter__(self) -> None:
        before = _routing.switch(self._linear)
        if self._was_entered:
            self._before.append(before)
        self._was_entered = True

    def __exit__(self, *error: object) -> None:
        _routing.switch(self._before.pop())


def enable(linear: bool = False) -> AbstractContextManager[None]:
    """Route bmm, baddbmm, addbmm and batched matmul on the CPU to batchmm, in every thread.

    It takes effect at once. In a `with` statement, the state before it returns at the end. Call it
    while no other thread is running PyTorch's operators.

    Args:
        linear: Also route mm and addmm, and so every linear layer.
    """
    return _Change(bool(linear))


def disable() -> AbstractContextManager[None]:
    """Give the operators back to PyTorch's own kernels. Like `enable`, it works in a `with`."""
    return _Change(None)
