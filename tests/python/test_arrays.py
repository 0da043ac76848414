"""What may be passed, what comes back, and what is copied on the way."""

import functools
import itertools
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from multiprocessing.pool import ThreadPool

import array_api_strict
import drawn
import ml_dtypes
import numpy as np
import pytest
from drawn import assert_same, whole

import batchmm


class Producer:
    """Offers nothing but DLPack."""

    def __init__(self, array, device=1):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = lambda: (device, 0)


def numpy_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("wrap", [lambda array: array, Producer, array_api_strict.asarray])
def test_strided_and_read_only_operands_are_not_copied(wrap):
    a = whole((400, 2000))[::-1, ::2]
    a.flags.writeable = False
    b, out = whole((3, 1000)).T, np.empty((400, 3), np.float32)
    assert numpy_bytes(lambda: batchmm.matmul(wrap(a), wrap(b), out=wrap(out))) < a.nbytes / 20
    assert_same(out, a @ b)


@pytest.mark.parametrize(
    "operands",
    [
        "np.ones((3, 64, 64), 'f4'), np.ones((4096, 3, 64, 1), 'f4')",
        "np.ones((512, 32, 1, 1024), bfloat16), np.ones((1, 32, 1024, 128), bfloat16)",
    ],
)
def test_a_broadcast_takes_no_memory_beyond_the_output_and_scratch(operands):
    program = f"""
import resource, numpy as np, batchmm
from ml_dtypes import bfloat16
a, b = {operands}
batchmm.set_num_threads(2)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
c = batchmm.matmul(a, b)
grown = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
assert grown < c.nbytes + (8 << 20) and (c == a.shape[-1]).all(), grown
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_result_is_the_callers_kind_of_array(tmp_path):
    a = whole((3, 3))
    strict = batchmm.matmul(a, array_api_strict.asarray(a))
    assert strict.__array_namespace__() is array_api_strict
    assert_same(np.from_dlpack(strict), a @ a)
    assert_same(batchmm.matmul(Producer(a), a), a @ a)
    assert_same(batchmm.matmul([[1, 2], [3, 4]], (5, 6)), np.array([17, 39]))
    assert_same(batchmm.matmul(memoryview(a), a), a @ a)

    class Tagged(np.ndarray):
        pass

    assert_same(batchmm.matmul(a.view(Tagged), a), a.view(Tagged) @ a)
    np.save(tmp_path / "a.npy", a)
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    assert_same(batchmm.matmul(mapped, mapped), mapped @ mapped)


def test_what_cannot_be_read_rightly_is_refused():
    a = whole((2, 2))
    with pytest.raises(TypeError, match="mask"):
        batchmm.matmul(np.ma.masked_equal(a, 0), a)
    with pytest.raises(TypeError, match="DLPack device 2"):
        batchmm.matmul(Producer(a, device=2), a)
    with pytest.raises(ValueError, match="more than 32 axes"):
        batchmm.matmul(np.ones((1,) * 33), np.ones((1, 1)))
    with pytest.raises(MemoryError):
        batchmm.matmul(
            np.broadcast_to(a[0, 0], (1 << 24, 1)), np.broadcast_to(a[0, 0], (1, 1 << 24))
        )


def test_the_gil_is_released():
    """With switching turned off, this thread runs only when the other lets go."""
    a = np.ones((1500, 1500), np.float32)
    a = a[:300, :300] if "BATCHMM_TEST_THINNING" in os.environ else a  # Sanitized, it is as slow.
    finished = []
    worker = threading.Thread(
        target=lambda: finished.extend(batchmm.matmul(a, a, out=a).size for _ in range(20))
    )
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        seen = len(finished)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen < len(finished) == 20


@pytest.mark.parametrize("target", ["cpu", "950pr"])
def test_threads_at_once_and_forked_children_get_the_same_bits(target):
    a = np.random.default_rng(0).random((8, 100, 100), np.float32)
    multiply = functools.partial(batchmm.matmul, a, target=target)
    expected = multiply(a)
    for make_pool in (ThreadPool, multiprocessing.get_context("fork").Pool):
        with make_pool(3) as pool:
            for result in pool.map_async(multiply, [a] * 6).get(timeout=120):
                assert_same(result, expected)


def test_ctrl_c_takes_effect_between_calls():
    a, out = np.ones((2, 512, 512), np.float32), np.zeros((2, 512, 512), np.float32)
    batchmm.matmul(a, a, out=out)
    ctrl_c = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    old_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c.start()
        for sign in itertools.cycle([-1, 1]):
            batchmm.baddbmm(out, a, a, beta=0, alpha=sign, out=out)
    signal.signal(signal.SIGINT, old_handler)
    assert np.unique(out).tolist() in ([512], [-512])
    assert (batchmm.matmul(a, a) == 512).all()


def test_importing_needs_neither_torch_nor_ml_dtypes():
    program = (
        "import batchmm, sys; assert not {'torch', 'ml_dtypes', 'opt_einsum'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("dtype", [*drawn.FLOATS, np.int32, np.uint8])
@pytest.mark.parametrize("shape", [(301, 333), (3, 70, 130), (3, 4, 4)])
def test_a_packed_operand_gives_the_same_bits(dtype, shape):
    rng = np.random.default_rng(0)
    a, b = ((9 * rng.random(each)).astype(dtype) for each in [(3, 5, shape[-2]), shape])
    packed = batchmm.pack(np.asfortranarray(b))
    assert (packed.shape, packed.dtype) == (
        shape,
        np.dtype(dtype).name,
    ) and packed.nbytes >= b.nbytes
    assert_same(pickle.loads(pickle.dumps(packed)).unpack(), b)
    calls = [
        lambda b: batchmm.matmul(a, b),
        lambda b: batchmm.matmul(a[0, 0], b, bias=np.ones(shape[-1], dtype)),
        lambda b: batchmm.matmul(a.astype(float), b),
        lambda b: batchmm.matmul(a, b, out_dtype=float),
        lambda b: batchmm.einsum("bmk,...kn->...nm", a, b),
    ]
    if len(shape) == 3:
        calls += [lambda b: batchmm.addbmm(a[0, :, :1], a, b), lambda b: batchmm.bmm(a, b)]
    for call in calls:
        assert_same(call(packed), call(b))


def test_a_packed_operand_that_skipped_its_constructor_is_refused():
    with pytest.raises(TypeError, match="never initialised"):
        batchmm.matmul(np.ones((2, 2)), batchmm.Packed.__new__(batchmm.Packed))


def test_a_packed_operand_is_a_copy_and_is_not_unpacked_to_convert_a():
    b = whole((1000, 400), ml_dtypes.bfloat16)
    packed, expected = batchmm.pack(b), batchmm.matmul(np.ones(1000, bool), b)
    b[...] = 0
    assert (
        numpy_bytes(lambda: assert_same(batchmm.matmul(np.ones(1000, bool), packed), expected))
        < b.nbytes / 10
    )
    with pytest.raises(ValueError, match="needs at least two axes"):
        batchmm.pack([1.0])


def test_the_subclass_of_highest_priority_wraps_the_result():
    class Low(np.ndarray):
        __array_priority__ = 1

    class High(np.ndarray):
        __array_priority__ = 2

    a, b = whole((2, 2)).view(Low), whole((2, 2)).view(High)
    assert_same(batchmm.matmul(a, b), np.matmul(a, b))


def test_arrays_with_their_own_arithmetic_and_other_objects_are_named():
    class Metres(np.ndarray):
        def __array_ufunc__(self, *arguments, **keywords):
            return NotImplemented

    class Sparse:
        __dlpack__ = None

    a = whole((2, 2))
    with pytest.raises(TypeError, match="Metres's arithmetic"):
        batchmm.matmul(a.view(Metres), a)
    with pytest.raises(TypeError, match="of type Sparse"):
        batchmm.matmul(Sparse(), a)
    with pytest.raises(TypeError, match="out must be an array, not Sparse"):
        batchmm.matmul(a, a, out=Sparse())


def test_out_dtype_goes_with_a_foreign_out():
    a, out = whole((2, 2)), array_api_strict.zeros((2, 2))
    assert batchmm.matmul(a, a, out=out, out_dtype=float) is out
    with pytest.raises(TypeError, match="out_dtype is float32, but out is float64"):
        batchmm.matmul(a, a, out=Producer(np.zeros((2, 2))), out_dtype="f32")


def test_a_packed_operand_follows_the_operator():
    a, b = whole((2, 30)), whole((30, 70))
    assert_same(a @ batchmm.pack(b), a @ b)
