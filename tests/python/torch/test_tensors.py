"""The package's own functions, on tensors."""

import pickle

import ml_dtypes
import numpy as np
import pytest
import torch
from torch import randn
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

import batchmm

DTYPES = [torch.float32, torch.float64, torch.bfloat16, torch.float16]
DTYPES += [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
PACKED = batchmm.pack(torch.ones(3, 2))


def whole(*shape, dtype=torch.float32):
    """Small whole numbers, whose products are exact in every dtype."""
    return torch.randint(0, 4, shape).to(dtype)


def same(result, expected):
    assert type(result) is torch.Tensor
    assert_close(result, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_function_gives_a_tensor(dtype):
    a, b, c = whole(2, 3, 4, dtype=dtype), whole(2, 5, 4, dtype=dtype).mT, whole(5, dtype=dtype)
    same(batchmm.matmul(a, b, bias=c), a @ b + c)
    same(batchmm.matmul(c, c), c @ c)
    same(batchmm.matmul(a[:0], b[:0]), a[:0] @ b[:0])
    same(batchmm.bmm(a, b), a @ b)
    same(batchmm.baddbmm(c, a, b, alpha=2, beta=3), torch.baddbmm(c, a, b, alpha=2, beta=3))
    same(batchmm.addbmm(c, a, b), torch.addbmm(c, a, b))
    same(batchmm.einsum("bij,bjk->kbi", a, b), (a @ b).permute(2, 0, 1))
    same(batchmm.einsum("bij->jb", a), a.sum(1, dtype=dtype).T)
    same(batchmm.einsum("bij,bjk,k->bi", a % 2, b % 2, c), (a % 2) @ (b % 2) @ c)
    same(batchmm.matmul(a, batchmm.pack(b)), a @ b)
    same(pickle.loads(pickle.dumps(batchmm.pack(b))).unpack(), b)


def test_only_the_result_is_allocated():
    a, b = randn(64, 1, 8, 32)[..., ::2], randn(1, 4, 16).mT.expand(8, 16, 4)
    with torch.profiler.profile(profile_memory=True) as profile:
        result = batchmm.matmul(a, b)
    assert sum(max(event.self_cpu_memory_usage, 0) for event in profile.events()) == result.nbytes


def test_tensors_and_arrays_give_the_same_bits_and_plan():
    a, b = randn(3, 5, 300), randn(3, 7, 300).mT
    same(batchmm.matmul(a, b), torch.from_numpy(batchmm.matmul(a.numpy(), b.numpy())))
    assert str(batchmm.plan(a, b)) == str(batchmm.plan(a.numpy(), b.numpy()))
    assert str(batchmm.plan(a.to("meta"), b.requires_grad_())) == str(batchmm.plan(a, b))


def test_promotion_is_pytorchs():
    a, b = whole(2, 3, 4), whole(4, 5)
    same(batchmm.matmul(a.long(), b.half()), (a @ b).half())
    same(batchmm.matmul(a.bfloat16(), b.half()), a @ b)
    same(batchmm.matmul(a.bool(), b.bool()), (a @ b).bool())
    same(batchmm.matmul(a.bfloat16(), b.bfloat16(), out_dtype=torch.float32), a @ b)
    same(batchmm.matmul(a.half(), b.half(), bias=b[0]), (a @ b + b[0]).half())


def test_arrays_and_lists_beside_a_tensor():
    a, b = whole(2, 3, 4), whole(4, 5)
    backwards = b.flip(0).numpy()[::-1]
    backwards.flags.writeable = False
    same(batchmm.matmul(a, backwards), a @ b)
    same(batchmm.matmul(a.numpy(), b), a @ b)
    same(batchmm.matmul(a, b.long().tolist()), a @ b)
    same(batchmm.matmul(a, batchmm.pack(b.numpy())), a @ b)
    same(batchmm.matmul(a.bfloat16(), b.numpy().astype(ml_dtypes.bfloat16)), (a @ b).bfloat16())
    with pytest.raises(TypeError, match="out must be a tensor"):
        batchmm.matmul(a, b, out=np.empty((2, 3, 5), np.float32))


@pytest.mark.parametrize("change", [torch.clone, torch.Tensor.double, torch._neg_view])
def test_out_is_written_and_its_version_bumped(change):
    a, b, out = whole(2, 3, 4), whole(4, 5), change(whole(2, 3, 5))
    assert batchmm.matmul(a, b, out=out) is out
    assert out._version > 0
    same(out.float(), a @ b)


def test_lazy_tensors_keep_their_meaning():
    a, zeros = whole(2, 4, 4), torch._efficientzerotensor((3, 4, 4))
    same(batchmm.matmul((a * 1j).conj().imag, a), -a @ a)
    same(batchmm.baddbmm(a._neg_view(), a, a), a @ a - a)
    same(batchmm.pack(a._neg_view()).unpack(), -a)
    same(batchmm.matmul(zeros[:2], a), a * 0)
    same(batchmm.matmul(zeros[1:], a), a * 0)
    with pytest.raises(RuntimeError, match="ZeroTensors are immutable"):
        batchmm.matmul(a, a, out=zeros[1:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.to("meta"), "meta"),
        (torch.Tensor.to_sparse, "sparse"),
        (lambda a: torch.nested.nested_tensor(list(a)), "nested"),
        (torch.Tensor.cfloat, "complex64"),
        (lambda a: a.to(torch.float8_e5m2), "float8_e5m2"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*nested")
def test_other_tensors_are_type_errors(change, message):
    a = change(whole(2, 4, 4))
    for call in (lambda: batchmm.matmul(a, a), lambda: batchmm.pack(a)):
        with pytest.raises(TypeError, match=message):
            call()


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (batchmm.matmul, [(2, 1, 3, 4), (2, 4, 2)]),
        (lambda a: batchmm.bmm(a, a), [(2, 3, 3)]),
        (lambda a, b, c: batchmm.matmul(a, b, bias=c), [(4,), (2, 4, 3), (2, 1, 3)]),
        (lambda a, b, c: batchmm.matmul(a, b, bias=c), [(2, 3, 4), (4,), (1,)]),
        (lambda a: batchmm.matmul(a, a, bias=torch.arange(3)), [(3, 3)]),
        (lambda a: batchmm.matmul(a, PACKED), [(3, 3)]),
        (lambda *x: batchmm.baddbmm(*x, alpha=2, beta=0.5), [(2,), (2, 3, 4), (2, 4, 2)]),
        (lambda *x: batchmm.addbmm(*x, beta=0), [(3, 2), (2, 3, 4), (2, 4, 2)]),
        (lambda *x: batchmm.einsum("ii,...ij,j", *x), [(3, 3), (2, 3, 4), (4,)]),
        (lambda a: batchmm.einsum("ij->j", a), [(3, 4)]),
    ],
)
def test_gradients(function, shapes):
    inputs = [randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    same(function(*inputs), function(*(tensor.detach() for tensor in inputs)))
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, inputs)


def test_gradients_of_mixed_dtypes():
    a, b = whole(3, 4, dtype=torch.bfloat16).requires_grad_(), whole(4, 2, dtype=torch.int32)
    bias = torch.nn.Parameter(whole(2))
    batchmm.matmul(a, b, bias=bias, out_dtype=torch.float32).sum().backward()
    same(a.grad, b.sum(1).bfloat16().expand(3, 4))
    same(bias.grad, torch.full((2,), 3.0))


def test_gradients_are_never_dropped():
    a, learnt = whole(4, 4), torch.nn.Parameter(whole(4, 4))
    for operand, out in ((learnt, whole(4, 4)), (a, learnt)):
        with pytest.raises(RuntimeError, match="gradients"):
            batchmm.matmul(operand, a, out=out)
    with pytest.raises(ValueError, match="gradient"):
        batchmm.pack(learnt)
    with pytest.raises(TypeError, match="alpha"):
        batchmm.addbmm(a, a[None], a[None], alpha=torch.tensor(2.0, requires_grad=True))
    with torch.no_grad():
        same(batchmm.matmul(learnt, batchmm.pack(learnt)), learnt @ learnt)


def test_a_dual_tensor_keeps_its_tangent():
    a, tangent, b = whole(3, 4), whole(3, 4), whole(4, 2)
    with forward_ad.dual_level():
        result = batchmm.matmul(forward_ad.make_dual(a, tangent), b)
        same(forward_ad.unpack_dual(result).tangent, tangent @ b)


@pytest.mark.parametrize("prepare", [torch.clone, batchmm.pack])
@pytest.mark.parametrize(
    "transform",
    [
        torch.vmap,
        torch.func.functionalize,
        lambda f: torch.func.grad(lambda a: f(a).sum()),
        lambda f: torch.jit.trace(f, whole(2, 3, 4)),
        lambda f: make_fx(f)(whole(2, 3, 4)),
        lambda f: torch.compile(f, backend="eager"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_transforms_and_tracers_see_the_product(transform, prepare):
    a, b = whole(2, 3, 4), whole(4, 5)
    prepared = prepare(b)
    result = transform(lambda a: batchmm.matmul(a[1:], prepared))(a)
    same(result, transform(lambda a: a[1:] @ b)(a))


def test_an_unaligned_tensor_is_copied():
    a = torch.frombuffer(bytearray(65), dtype=torch.float32, offset=1).view(4, 4).copy_(whole(4, 4))
    same(batchmm.matmul(a, a), a @ a)


def test_inference_mode():
    with torch.inference_mode():
        a, out = whole(2, 4, 4), whole(2, 4, 4)
        same(batchmm.matmul(a, a, out=out), a @ a)
