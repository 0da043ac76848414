"""enable() under autograd, autocast, transforms, modes and the compiler."""

import pytest
import torch
from torch import randn
from torch._subclasses import FakeTensorMode
from torch.utils.flop_counter import FlopCounterMode

import batchmm
from batchmm._native import ADDMM, BMM, MATMUL
from batchmm.torch import disable, enable


@pytest.fixture(autouse=True)
def _enabled():
    torch.compiler.reset()
    enable(linear=True)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (torch.bmm, [(2, 3, 4), (2, 4, 2)]),
        (torch.matmul, [(2, 1, 3, 4), (2, 4, 2)]),
        (torch.matmul, [(2, 3, 4), (4, 2)]),
        (torch.mm, [(3, 4), (4, 2)]),
        (lambda *x: torch.baddbmm(*x, alpha=2, beta=0.5), [(2,), (2, 3, 4), (2, 4, 2)]),
        (lambda c, *x: c.clone().baddbmm_(*x), [(2, 3, 2), (2, 3, 4), (2, 4, 2)]),
        (torch.addbmm, [(3, 2), (2, 3, 4), (2, 4, 2)]),
        (torch.addmm, [(2,), (3, 4), (4, 2)]),
        (lambda *x: torch.einsum("bij,bkj->kbi", *x), [(2, 3, 4), (2, 2, 4)]),
    ],
)
def test_gradcheck(function, shapes, reached):
    inputs = [randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    result = function(*inputs)
    forward = len(reached)
    result.backward(torch.ones_like(result))
    assert 0 < forward < len(reached)
    assert torch.autograd.gradcheck(
        function, inputs, check_forward_ad=True, check_batched_grad=True
    )
    assert torch.autograd.gradgradcheck(function, inputs)


def test_autograd_notices_that_out_changed_a_saved_tensor():
    x, saved = randn(2, 4, 4, requires_grad=True), randn(2, 4, 4)
    loss = (x * saved).sum()
    torch.matmul(randn(2, 4, 4), randn(2, 4, 4), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_autocast(reached):
    a, b, layer = randn(2, 4, 300), randn(2, 300, 4), torch.nn.Linear(300, 4)
    with torch.autocast("cpu", torch.bfloat16):
        results = [a @ b, torch.bmm(a, b)]
        assert layer(a).dtype == torch.bfloat16
    for result in results:
        assert torch.equal(result, batchmm.bmm(a.bfloat16(), b.bfloat16()))
    assert reached == [MATMUL, BMM, ADDMM]


@pytest.mark.parametrize(
    "transform",
    [
        torch.vmap,
        torch.func.functionalize,
        lambda f: torch.func.grad(lambda a, b: f(a, b).sum()),
        lambda f: lambda a, b: torch.func.jvp(f, (a, b), (b, a)),
        lambda f: lambda a, b: torch.jit.trace(f, (b, a))(a, b),
    ],
)
@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_transforms(transform, reached):
    function = transform(lambda a, b: a[1:] @ b[1:])
    a, b = randn(2, 3, 4, 4), randn(2, 3, 4, 4)
    with disable():
        expected = function(a, b)
    torch.testing.assert_close(function(a, b), expected)
    assert reached


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_dispatch_modes_see_the_product(mode):
    with mode(), FlopCounterMode(display=False) as counter:
        randn(2, 3, 4) @ randn(2, 4, 5)
    assert counter.get_total_flops() == 2 * 2 * 3 * 4 * 5
    with mode(), FakeTensorMode():
        assert (randn(6, 1, 3, 4) @ randn(2, 4, 5)).shape == (6, 2, 3, 5)


def test_a_subclass_keeps_its_type():
    class Tagged(torch.Tensor):
        pass

    a = randn(2, 4, 4)
    result = a.as_subclass(Tagged) @ a
    assert type(result) is Tagged
    torch.testing.assert_close(result.as_subclass(torch.Tensor), a @ a)


def attention(q, k):
    return (q @ k.mT).relu() @ k


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_compile_keeps_dynamic_shapes(mode, reached):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    compiled = torch.compile(attention, backend=backend, fullgraph=True, dynamic=True)
    for batch in (3, 4, 9):
        q, k = randn(batch, 2, 5, 7), randn(batch, 2, 6, 7)
        reached.clear()
        with mode():
            result = compiled(q, k)
        assert len(reached) == 2
        assert torch.equal(result, attention(q, k))
    assert len(graphs) == 1


def test_compile_with_gradients(reached):
    q, k = randn(2, 5, 7, requires_grad=True), randn(2, 6, 7)
    compiled = torch.compile(attention, backend="aot_eager", fullgraph=True)
    gradient = torch.autograd.grad(compiled(q, k).sum(), q)
    assert reached == [BMM] * 4
    torch.testing.assert_close(gradient, torch.autograd.grad(attention(q, k).sum(), q))


def test_inductor_calls_batchmm(reached):
    a, b = randn(2, 3, 5, 300), randn(2, 3, 300, 7)
    assert torch.equal(torch.compile(lambda a, b: a @ b)(a, b), batchmm.matmul(a, b))
    assert reached == [BMM]


def test_dynamo_does_not_compile_the_kernels(reached):
    eager = torch.compiler.disable(lambda a: torch.bmm(a, a) @ a, recursive=False)
    torch._dynamo.utils.counters.clear()
    torch.compile(lambda a: eager(a), backend="eager")(randn(2, 4, 4))
    assert reached == [BMM, MATMUL]
    assert not torch._dynamo.utils.counters["resumes"]
