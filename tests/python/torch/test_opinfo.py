"""PyTorch's own samples and error inputs for the operators, with batchmm enabled."""

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

from batchmm.torch import enable

NAMES = {"bmm", "baddbmm", "addbmm", "matmul", "__rmatmul__", "einsum", "mm", "addmm"}
# The Triton variant is for GPUs.
INFOS = [info for info in op_db if info.name in NAMES and "triton" not in info.variant_test_name]
each_operator = pytest.mark.parametrize("info", INFOS, ids=lambda info: info.full_name)


def run(function, sample, **more):
    return function(sample.input, *sample.args, **sample.kwargs, **more)


def changed(sample, change):
    return sample.transform(lambda each: change(each) if torch.is_tensor(each) else each)


def test_the_database_has_them_all():
    assert {info.name for info in INFOS} == NAMES


@each_operator
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.float16])
def test_float_samples(info, dtype, reached):
    for sample in info.reference_inputs("cpu", dtype):
        exact = run(info, changed(sample, torch.Tensor.double))
        # Any order of summing is within a few roundings of the sum of the terms' magnitudes.
        magnitudes = changed(sample, lambda tensor: tensor.double().abs())
        magnitudes.kwargs = {name: abs(value) for name, value in sample.kwargs.items()}
        roundings = 2 if dtype.itemsize == 2 else 8
        bound = roundings * torch.finfo(dtype).eps * run(info, magnitudes)
        stock = run(info, sample)
        before = len(reached)
        with enable(linear=True):
            result = run(info, sample)
            assert (result.dtype, result.shape) == (stock.dtype, stock.shape)
            assert result.numel() == 0 or result.stride() == stock.stride()
            assert ((result - exact).abs() <= bound).all()
            # PyTorch's own mv and dot, and the sums that its einsum takes first, depend on strides.
            if len(reached) > before and info.name != "einsum":
                assert torch.equal(run(info, sample.noncontiguous()), result)
            if info.supports_out:
                assert torch.equal(run(info, sample, out=torch.empty_like(result)), result)
            if info.inplace_variant and sample.input.shape == result.shape:
                assert torch.equal(run(info.inplace_variant, changed(sample, torch.clone)), result)
    assert reached


@each_operator
@pytest.mark.parametrize("dtype", [torch.int64, torch.uint8, torch.complex64])
def test_other_samples_stay_pytorchs(info, dtype, reached):
    for sample in info.sample_inputs("cpu", dtype):
        expected = run(info, sample)
        with enable(linear=True):
            assert torch.equal(run(info, sample), expected)
    assert reached == []


@each_operator
def test_gradients_of_samples(info, reached):
    for sample in info.sample_inputs("cpu", torch.float64, requires_grad=True):
        leaves = []
        changed(sample, leaves.append)

        def function(*tensors, sample=sample):
            given = iter(tensors)
            return run(info, changed(sample, lambda _: next(given)))

        with enable(linear=True):
            assert torch.autograd.gradcheck(function, leaves, fast_mode=True)
    assert reached


def spoiled(sample):
    """Yield the sample with each tensor in turn given another dtype, rank or extent."""
    tensors = []
    changed(sample, tensors.append)
    for victim in tensors:
        grown = [
            victim.new_ones([*victim.shape[:-1], 13]),
            victim.new_ones([13, *victim.shape[1:]]),
        ]
        for wrong in (victim.double(), victim[None], victim.new_ones(()), *grown):
            yield changed(sample, lambda each, old=victim, new=wrong: new if each is old else each)


def error_of(info, sample):
    try:
        run(info, sample)
    except (RuntimeError, IndexError, TypeError, ValueError) as error:
        return type(error), str(error)
    return None


@each_operator
def test_errors_stay_pytorchs(info):
    """PyTorch 2.14 lists no error inputs for these operators, so its samples are spoiled too."""
    samples = (
        [case.sample_input for case in info.error_inputs("cpu")] if info.error_inputs_func else []
    )
    samples += [bad for good in info.sample_inputs("cpu", torch.float32) for bad in spoiled(good)]
    expected = [error_of(info, sample) for sample in samples]
    assert any(expected)
    with enable(linear=True):
        assert [error_of(info, sample) for sample in samples] == expected
