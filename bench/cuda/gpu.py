"""The GPU's clock, its cuBLAS and its limits."""

import ctypes
import functools
import statistics
from collections.abc import Callable

import torch

import cases
from cublas import Cublas

_SAMPLE_SECONDS = 0.005


def _seconds_for(work: Callable[[], object], runs: int) -> float:
    start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    # One run ahead keeps the GPU busy while the host queues the next.
    work()
    start.record()
    for _ in range(runs):
        work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3 / runs


def seconds(work: Callable[[], object]) -> float:
    """Return the median of five samples of about 5 ms; the one sample, for a long run."""
    once = _seconds_for(work, 1)
    if once > 4 * _SAMPLE_SECONDS:
        return once
    runs = min(1 + int(_SAMPLE_SECONDS / once), 500)
    return statistics.median(_seconds_for(work, runs) for _ in range(5))


@functools.cache
def bytes_per_second() -> float:
    """Return what a copy of a gibibyte reads and writes."""
    source = torch.rand(2**28, device=cases.DEVICE)
    copy = torch.empty_like(source)
    return 2 * source.nbytes / seconds(lambda: copy.copy_(source))


@functools.cache
def flops_per_second(dtype: str) -> float:
    """Return the rate of one large product."""
    side = 8192
    a = torch.empty(side, side, dtype=cases.DTYPES[dtype], device=cases.DEVICE).uniform_(-1, 1)
    c = torch.empty_like(a)
    return 2.0 * side**3 / seconds(lambda: torch.mm(a, a.T, out=c))


def open_cublas() -> Cublas:
    """Return the cuBLAS that PyTorch has loaded, which batchmm then uses too."""
    major = str(torch.version.cuda).partition(".")[0]
    workspace = torch.empty(32 << 20, dtype=torch.uint8, device=cases.DEVICE)
    return Cublas(ctypes.CDLL(f"libcublas.so.{major}"), workspace)


def name() -> str:
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
