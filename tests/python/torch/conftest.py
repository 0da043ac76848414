import pytest
import torch

import batchmm.torch


@pytest.fixture(autouse=True)
def _fresh_state():
    torch.manual_seed(0)
    yield
    batchmm.torch.disable()


@pytest.fixture
def reached(monkeypatch):
    """The forms of the products that batchmm computes for PyTorch's dispatcher, in order."""
    forms = []
    product = batchmm.torch.product

    def recording(form, *arguments):
        result = product(form, *arguments)
        if result is not NotImplemented:
            forms.append(form)
        return result

    monkeypatch.setattr(batchmm.torch, "product", recording)
    return forms
