"""The contenders that multiply PyTorch tensors."""

import functools
from collections.abc import Callable

import numpy as np
import torch

import batchmm

VERSION = f"with PyTorch {torch.__version__}"


def call_of(name: str, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Callable[[], object] | None:
    """Return what is timed, or None to decline the case."""
    x, y, z = map(tensor_over, (a, b, c))
    match name:
        case "torch":
            # On most CPUs f16 takes tens of times as long as f32, and the means leave it out.
            return (lambda: torch.matmul(x, y, out=z)) if x.dtype != torch.float16 else None
        case "torch-enabled":
            enable_once()
            if x.dtype == torch.float16 and z.ndim == 2:  # enable() leaves mm to PyTorch.
                return None
            return lambda: torch.matmul(x, y, out=z)
        case "tensors":
            return lambda: batchmm.matmul(x, y, out=z)
    raise ValueError(f"unknown contender '{name}'")


@functools.cache
def enable_once() -> object:
    import batchmm.torch

    return batchmm.torch.enable()


def tensor_over(array: np.ndarray) -> torch.Tensor:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
