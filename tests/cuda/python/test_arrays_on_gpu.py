import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import batchmm


def whole(*shape, dtype="float32"):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def assert_same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((50, 3, 3), (50, 3, 3)),
        ((2, 1, 5, 7), (3, 7, 9)),
        ((7,), (2, 7, 4)),
        ((4, 0), (0, 3)),
        ((0, 2), (2, 3)),
    ],
)
def test_matmul_gives_an_array_of_the_same_kind(gpu, dtype, a_shape, b_shape):
    a, b = whole(*a_shape, dtype=dtype), whole(*b_shape, dtype=dtype)
    c = batchmm.matmul(gpu.put(a), gpu.put(b))
    assert type(c) is type(gpu.put(a))
    assert_same(gpu.get(c), a @ b)


@pytest.mark.parametrize("strategy", ["stream_k", "iter_batch", "a_full_load", "base"])
def test_views_a_bias_and_out(gpu, strategy):
    a, b, bias = whole(3, 9, 81), whole(3, 12, 40), whole(12)
    out = gpu.put(np.zeros((3, 9, 13), np.float32))
    operands = gpu.put(a)[:, :, 1::2], gpu.put(b).swapaxes(1, 2)
    batchmm.matmul(*operands, bias=gpu.put(bias), out=out[:, :, 1:], strategy=strategy)
    assert_same(gpu.get(out)[:, :, 1:], a[:, :, 1::2] @ b.swapaxes(1, 2) + bias)
    assert not gpu.get(out)[:, :, 0].any()


def test_the_other_forms(gpu):
    a, b, addend = whole(4, 5, 6), whole(4, 6, 7), whole(5, 7)
    x, y, z = map(gpu.put, (a, b, addend))
    assert_same(gpu.get(batchmm.baddbmm(z, x, y, alpha=2, beta=3)), 2 * a @ b + 3 * addend)
    assert_same(gpu.get(batchmm.addbmm(z, x, y)), (a @ b).sum(0) + addend)
    assert_same(gpu.get(batchmm.baddbmm(5, x, y)), a @ b + 5)
    for equation, count in [("bij,bjk->kbi", 2), ("bij->jb", 1), ("bij,bjk,lk->bil", 3)]:
        result = batchmm.einsum(equation, *(x, y, z)[:count])
        assert_same(gpu.get(result), np.einsum(equation, *(a, b, addend)[:count]))


def test_dtypes_are_promoted_and_widened_on_the_gpu(gpu):
    a, b = whole(5, 6, dtype="float16"), whole(6, 7, dtype="float16")
    x, y = gpu.put(a), gpu.put(b)
    assert_same(gpu.get(batchmm.matmul(x, y, out_dtype="float32")), (a @ b).astype("float32"))
    assert_same(gpu.get(batchmm.matmul(x, gpu.put(b.astype("float64")))), a @ b.astype("float64"))
    out = gpu.put(np.zeros((5, 7)))
    assert batchmm.matmul(x, y, out=out) is out
    assert_same(gpu.get(out), (a @ b).astype("float64"))


def test_refusals_name_their_cause(gpu):
    a = gpu.put(whole(4, 4))
    with pytest.raises(ValueError, match="on a GPU, so the target is cuda, not cpu"):
        batchmm.matmul(a, a, target="cpu")
    with pytest.raises((TypeError, ValueError), match="multiplies .* not i(nt)?32"):
        batchmm.matmul(*[gpu.put(whole(4, 4, dtype="int32"))] * 2)
    with pytest.raises(TypeError):
        batchmm.pack(a)


def test_an_array_on_the_host_is_not_copied_unasked(gpu, device):
    a = gpu.put(whole(4, 4))
    if isinstance(a, torch.Tensor) and device == "cpu":
        pytest.skip("this needs a tensor that knows it is on a GPU")
    for other in (whole(4, 4), batchmm.pack(whole(4, 4))):
        with pytest.raises(TypeError, match="so the others must be too"):
            batchmm.matmul(a, other)
    assert batchmm.plan(a, a).target == "cuda"


@pytest.mark.usefixtures("stand_in")
def test_cupy_arrays_that_cannot_be_read_in_place():
    import cupy

    class Derived(cupy.ndarray):
        pass

    a = whole(4, 4)
    assert_same(batchmm.matmul(Derived(a), cupy.asarray(a)).get(), a @ a)
    with pytest.raises(TypeError, match="float128"):
        batchmm.matmul(*[cupy.asarray(a.astype(np.longdouble))] * 2)


def test_the_hosts_arrays_go_to_the_gpu_if_asked():
    a, b = whole(6, 5, 4), whole(4, 3)
    assert_same(batchmm.matmul(a, b, target="cuda"), a @ b)


def test_bfloat16_and_gradients(device):
    a, b = (
        torch.tensor(whole(*shape), device=device).bfloat16().requires_grad_()
        for shape in [(3, 20, 24), (24, 16)]
    )
    c = batchmm.matmul(a, b)
    assert torch.equal(c, (a.float() @ b.float()).bfloat16())
    c.sum().backward()
    assert torch.equal(a.grad, b.sum(1).expand_as(a))


def test_tf32_follows_pytorchs_setting(device):
    a = torch.full((256, 256), 1 + 2**-14, device=device)
    ones = torch.ones_like(a)
    assert batchmm.matmul(a, ones, strategy="base")[0, 0] == 256 + 2**-6
    settings = torch.backends.cuda.matmul
    before, settings.fp32_precision = settings.fp32_precision, "tf32"
    try:
        assert batchmm.matmul(a, ones, strategy="base")[0, 0] == 256
    finally:
        settings.fp32_precision = before


def test_work_goes_to_the_librarys_current_stream(gpu, stand_in, monkeypatch):
    a = gpu.put(whole(4, 4))
    for stream in (0x1230, None):
        monkeypatch.setattr(stand_in.current, "stream", stream)
        batchmm.matmul(a, a)
        assert stand_in.library.stand_in_last_stream() == stream
