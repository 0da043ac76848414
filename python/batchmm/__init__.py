"""Batched matrix multiplication whose bits never depend on the batch, the layout or the threads.

The functions take NumPy arrays, PyTorch tensors and other DLPack producers in place, and return the
same kind of array. `batchmm.torch.enable()` routes PyTorch's own operators here.
"""

from batchmm import _native
from batchmm._einsum import einsum, tensordot, transpose
from batchmm._packed import Packed, pack
from batchmm._plans import Plan, Profile, Tuning, plan, profile
from batchmm._products import addbmm, baddbmm, bmm, matmul

__all__ = [
    "Packed",
    "Plan",
    "Profile",
    "Tuning",
    "addbmm",
    "baddbmm",
    "bmm",
    "einsum",
    "get_num_threads",
    "info",
    "matmul",
    "pack",
    "plan",
    "profile",
    "set_num_threads",
    "tensordot",
    "transpose",
]
__version__ = _native.version


def get_num_threads() -> int:
    """Return the most threads that a call uses."""
    return _native.num_threads()


def set_num_threads(threads: int) -> None:
    """Set the most threads that a call uses; 0 restores the default. No result changes."""
    _native.set_num_threads(threads)


def info() -> dict[str, int | float | str | None]:
    """Return the version, the CPU and its instruction set, the threads and the targets."""
    return _native.info()
