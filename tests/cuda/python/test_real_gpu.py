"""What no stand-in can show."""

import pytest
import torch

import batchmm

pytestmark = pytest.mark.usefixtures("_real_gpu")
KINDS = ["iter_batch", "stream_k", "base"]


def whole(*shape, dtype=torch.float32):
    return torch.randint(-3, 4, shape, dtype=dtype, device="cuda")


@pytest.mark.parametrize("strategy", KINDS)
def test_a_call_follows_its_stream_and_does_not_wait(strategy):
    a, b = whole(8, 16, 512), whole(8, 512, 16)
    batchmm.matmul(a, b, strategy=strategy)  # The first loads its kernels.
    late, out = torch.zeros_like(a), a.new_empty(8, 16, 16)
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(2_000_000_000)
        late.copy_(a)
        batchmm.matmul(late, b, out=out, strategy=strategy)
    assert not stream.query()
    stream.synchronize()
    assert torch.equal(out, a @ b)


@pytest.mark.parametrize("strategy", KINDS)
def test_a_graph_replays_on_new_values(strategy):
    a, b = whole(8, 16, 512), whole(8, 512, 16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = batchmm.matmul(a, b, strategy=strategy)
    for _ in range(2):
        a.copy_(whole(*a.shape))
        graph.replay()
        assert torch.equal(c, a @ b)


@pytest.mark.parametrize("strategy", ["merge_batch", "iter_batch", "base"])
def test_dense_tensors_of_more_than_2_to_the_31_elements(strategy):
    period, side = 1021, 16
    a, b = (whole(period, side, side, dtype=torch.bfloat16) for _ in range(2))
    repeats = 2**31 // a.numel() + 1
    c = batchmm.bmm(a.repeat(repeats, 1, 1), b.repeat(repeats, 1, 1), strategy=strategy)
    assert (c.view(repeats, *a.shape) == (a.float() @ b.float()).bfloat16()).all()


def test_a_cpu_tensor_beside_a_cuda_one_is_refused():
    with pytest.raises(TypeError, match="the tensors are on cuda:0 and on cpu"):
        batchmm.matmul(whole(4, 4), torch.ones(4, 4))
