"""enable(): which calls reach batchmm, and that all others stay exactly PyTorch's."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch import randn

import batchmm
from batchmm._native import ADDBMM, ADDMM, BADDBMM, BMM, MATMUL, MM
from batchmm.torch import disable, enable

FLOATS = [torch.float32, torch.float64, torch.bfloat16, torch.float16]
A, B = (3, 5, 300), (3, 300, 7)
SCALARS = {"alpha": 0.3, "beta": -2}


def addmm(c, a, b, **scalars):
    return batchmm.baddbmm(c, a[None], b[None], **scalars)[0]


# The form, the operands' shapes, and the direct function that gives the same bits.
OPERATORS = {
    "bmm": (BMM, [A, B], batchmm.bmm),
    "baddbmm": (BADDBMM, [(3, 5, 7), A, B], batchmm.baddbmm),
    "addbmm": (ADDBMM, [(5, 7), A, B], batchmm.addbmm),
    "matmul": (MATMUL, [(2, 1, 5, 300), B], batchmm.matmul),
    "mm": (MM, [A[1:], B[1:]], batchmm.matmul),
    "addmm": (ADDMM, [(5, 7), A[1:], B[1:]], addmm),
}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", OPERATORS)
def test_every_form_gives_batchmms_bits(name, dtype, mode, reached):
    form, shapes, direct = OPERATORS[name]
    operands = [randn(shape, dtype=dtype) for shape in shapes]
    scalars = SCALARS if len(shapes) == 3 else {}
    expected = direct(*operands, **scalars)
    out = torch.empty_like(expected)
    with enable(linear=True), mode():
        result = getattr(torch, name)(*operands, **scalars)
        assert torch.equal(result, expected) and result.is_contiguous()
        assert getattr(torch, name)(*operands, **scalars, out=out) is out
        assert torch.equal(out, expected) and out._version > 0
        if scalars:
            assert getattr(operands[0], f"{name}_")(*operands[1:], **scalars) is operands[0]
            assert torch.equal(operands[0], expected) and operands[0]._version == 1
    assert reached == [form] * len(shapes)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(
    ("call", "batched", "linear"),
    [
        (lambda x, w: x @ w, [MATMUL], [MATMUL]),
        (lambda x, w: x @ w[0], [MATMUL], [MATMUL]),
        (lambda x, w: x[0] @ w, [], [MATMUL]),
        (lambda x, w: x[0] @ w[0], [], []),
        (lambda x, w: torch.mm(x[0], w), [], [MM]),
        (lambda x, w: torch.einsum("bij,bkj->bik", x, x), [BMM], [BMM]),
        (lambda x, w: F.linear(x, w, w[0]), [], [ADDMM]),
        (lambda x, w: F.linear(x, w), [MATMUL], [MATMUL]),
        (lambda x, w: F.scaled_dot_product_attention(*[x[None]] * 3), [], []),
    ],
)
def test_what_each_setting_routes(call, batched, linear, mode, reached):
    x, w = randn(2, 4, 4), torch.nn.Parameter(randn(4, 4))
    expected = call(x, w)
    for setting, forms in ((False, batched), (True, linear)):
        reached.clear()
        with enable(setting), mode():
            torch.testing.assert_close(call(x, w), expected)
        assert reached == forms


def test_states_nest_and_repeat(reached):
    def routed():
        reached.clear()
        torch.bmm(randn(1, 2, 2), randn(1, 2, 2))
        torch.mm(randn(2, 2), randn(2, 2))
        return reached

    assert routed() == []
    enable()
    enable()
    with enable(linear=True):
        with disable():
            assert routed() == []
        assert routed() == [BMM, MM]
    assert routed() == [BMM]
    disable()
    disable()
    scope = enable()
    for _ in range(2):
        with pytest.raises(KeyError), scope:
            with scope:
                assert routed() == [BMM]
            assert routed() == [BMM]
            raise KeyError
        assert routed() == []


def outcome(call):
    torch.manual_seed(1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result, error = call(), None
        except Exception as raised:
            result, error = None, (type(raised), str(raised))
    return result, error, [str(warning.message) for warning in caught]


def cube(dtype=torch.float32):
    return (randn(2, 4, 4) * 4).to(dtype)


def inference_tensor():
    with torch.inference_mode():
        return cube()


LEFT_TO_PYTORCH = {
    "complex": lambda: cube(torch.cfloat) @ (cube() * 1j).conj(),
    "integers": lambda: torch.baddbmm(*[cube(torch.int64)] * 3, alpha=2**60 + 1),
    "uint16": lambda: cube(torch.uint16) @ cube(torch.uint16),
    "bool": lambda: cube(torch.bool) @ cube(torch.bool),
    "two dtypes": lambda: cube() @ cube(torch.float64),
    "wide addend": lambda: torch.baddbmm(cube(), cube(torch.half), cube(torch.half)),
    "wide out": lambda: torch.bmm(cube(torch.half), cube(torch.half), out=cube()),
    "other K": lambda: cube() @ randn(2, 5, 4),
    "other batch": lambda: torch.bmm(cube(), randn(1, 4, 4)),
    "no axes": lambda: cube() @ randn(()),
    "bad addend": lambda: torch.baddbmm(randn(5), cube(), cube(), beta=0),
    "small self": lambda: randn(4).baddbmm_(cube(), cube()),
    "empty out": lambda: torch.bmm(cube(), cube(), out=torch.empty(0)),
    "resized out": lambda: torch.bmm(cube(), cube(), out=torch.empty(3)),
    "out with gradient": lambda: torch.matmul(cube(), cube(), out=cube().requires_grad_()),
    "gradient with out": lambda: torch.matmul(cube().requires_grad_(), cube(), out=cube()),
    "expanded self": lambda: randn(1, 1).expand(4, 4).addmm_(randn(4, 4), randn(4, 4), beta=0),
    "alpha 0": lambda: torch.addmm(randn(4), torch.full((4, 4), torch.nan), randn(4, 4), alpha=0),
    "huge alpha": lambda: torch.baddbmm(cube(), cube(), cube(), alpha=1e300),
    "NaN beta": lambda: torch.baddbmm(cube(), cube(), cube(), beta=torch.nan),
    "complex alpha": lambda: torch.baddbmm(cube(), cube(), cube(), alpha=1j),
    "sparse": lambda: torch.bmm(cube().to_sparse(), cube()),
    "sparse matmul": lambda: randn(4, 4).to_sparse() @ randn(4, 4),
    "meta": lambda: cube().to("meta") @ cube().to("meta"),
}


@pytest.mark.parametrize("name", LEFT_TO_PYTORCH)
def test_results_errors_and_warnings_stay_pytorchs(name, reached):
    call = LEFT_TO_PYTORCH[name]
    outcome(call)  # Some warnings come only once.
    expected, *complaints = outcome(call)
    with enable(linear=True):
        result, *own_complaints = outcome(call)
    assert own_complaints == complaints
    torch.testing.assert_close(result, expected, rtol=0, atol=0, equal_nan=True)
    assert reached == []


def test_matmul_resizes_out_with_pytorchs_warning():
    a, out = cube(), torch.empty(3)
    with enable(), pytest.warns(UserWarning, match="was resized"):
        torch.matmul(a, a, out=out)
    assert torch.equal(out, batchmm.matmul(a, a))


@pytest.mark.filterwarnings("ignore:.*nested")
@pytest.mark.parametrize("layout", [torch.strided, torch.jagged])
def test_nested_tensors(layout):
    parts, b = [randn(3, 4), randn(5, 4)], randn(2, 4, 6)
    right = b if layout == torch.jagged else torch.nested.nested_tensor(list(b))
    with enable(linear=True):
        result = torch.nested.nested_tensor(parts, layout=layout) @ right
    torch.testing.assert_close(result.unbind(), (parts[0] @ b[0], parts[1] @ b[1]))


def test_an_unaligned_tensor_goes_to_pytorch_with_a_warning(reached):
    a = torch.frombuffer(bytearray(129), dtype=torch.float32, offset=1).view(2, 4, 4).copy_(cube())
    expected = a @ a
    with enable(), pytest.warns(RuntimeWarning, match="unaligned"):
        assert torch.equal(a @ a, expected)
    assert reached == []


def test_an_inference_tensor_is_no_out_outside_inference_mode():
    with enable(), pytest.raises(RuntimeError, match="inference tensor"):
        torch.matmul(cube(), cube(), out=inference_tensor())


@pytest.mark.parametrize("alpha", [True, 3, 2**40, -0.5])
def test_beta_0_ignores_nan_with_any_real_alpha(alpha, reached):
    a, b, nan = cube().round(), cube().round(), torch.full((2, 4, 4), torch.nan)
    expected = torch.bmm(a, b) * alpha
    with enable():
        assert torch.equal(nan.baddbmm_(a, b, beta=0, alpha=alpha), expected)
    assert reached == [BADDBMM]


def test_out_may_be_strided_or_an_operand(reached):
    a, b, out = cube(), cube(), cube().mT
    expected = batchmm.bmm(a, b)
    with enable():
        assert torch.equal(torch.bmm(a, b, out=out), expected) and out.stride() == (16, 1, 4)
        assert torch.equal(torch.matmul(a, b, out=a), expected)
    assert reached == [BMM, MATMUL]


@pytest.mark.parametrize("multiply", [torch.matmul, torch.bmm])
def test_lazy_views_keep_their_meaning(multiply):
    a, b = cube().round(), cube().round()
    expected = batchmm.bmm(-a, b)
    with enable():
        assert torch.equal(multiply(a._neg_view(), b), expected)
        assert torch.equal(multiply(-a, b, out=cube()._neg_view()), expected)
        assert not multiply(torch._efficientzerotensor((3, 4, 4))[1:], b).any()


def test_python_threads_share_the_kernels(reached):
    a, b = randn(4, 64, 64), randn(4, 64, 64)
    with enable(), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: a @ b, range(32)))
    assert all(torch.equal(result, batchmm.matmul(a, b)) for result in results)
    assert len(reached) == 32


def in_new_process(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_importing_batchmm_leaves_pytorch_alone():
    assert in_new_process("import batchmm, sys; print('torch' in sys.modules)") == ["False"]


needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")


@needs_proc
def test_set_num_threads_is_followed():
    started = in_new_process("""
import os, torch, batchmm.torch
torch.set_num_threads(1)
batchmm.torch.enable()
a = torch.ones(16, 256, 256)
before = len(os.listdir("/proc/self/task"))
a @ a
print(len(os.listdir("/proc/self/task")) - before)
torch.set_num_threads(3)
before = len(os.listdir("/proc/self/task"))
a @ a
print(len(os.listdir("/proc/self/task")) - before)
""")
    assert started == ["0", "2"]


@needs_proc
def test_a_broadcast_operand_is_not_copied():
    """The copies would take 201 MB and 4.3 GB."""
    growth = in_new_process("""
import re, torch, batchmm.torch
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
torch.set_num_threads(2)
batchmm.torch.enable()
for a, b, dtype in [((3, 64, 64), (4096, 3, 64, 1), torch.float32),
                    ((512, 32, 1, 1024), (1, 32, 1024, 128), torch.bfloat16)]:
    a, b = torch.ones(a, dtype=dtype), torch.ones(b, dtype=dtype)
    for mode in (torch.enable_grad, torch.inference_mode):
        before = peak()
        with mode():
            output = (a @ b).nbytes
        print(peak() - before - output)
""")
    assert len(growth) == 4 and max(map(int, growth)) < 16 << 20
