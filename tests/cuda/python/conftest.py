"""These tests run on a GPU, or on the stand-in that STAND_IN_LIBRARY names."""

import os
from types import SimpleNamespace

import pytest
import torch

if "STAND_IN_LIBRARY" in os.environ:
    import pretend
else:
    pretend = None


@pytest.fixture
def device():
    return "cpu" if pretend else "cuda"


@pytest.fixture
def stand_in():
    return pretend or pytest.skip("only the stand-in can show this")


@pytest.fixture
def _real_gpu():
    if pretend:
        pytest.skip("this needs a GPU")


@pytest.fixture(params=["torch", "cupy"])
def gpu(request, device):
    """Moves NumPy's arrays to the GPU as one library's, and back."""
    if request.param == "torch":
        return SimpleNamespace(
            put=lambda values: torch.tensor(values, device=device),
            get=lambda tensor: tensor.detach().cpu().numpy(),
        )
    cupy = pytest.importorskip("cupy")
    return SimpleNamespace(put=cupy.asarray, get=lambda array: array.get())
