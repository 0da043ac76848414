"""The runtime, descriptors and the two phases."""

import ctypes
import threading
from ctypes import byref, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest
from acl import (
    INNER_NULLPTR,
    INVALID,
    NCL,
    NULLPTR,
    RUNTIME,
    Call,
    address,
    array_of,
    assert_same,
    bf16,
    describe,
    f16,
    f32,
    lib,
    message,
    numbers,
    refusal,
    tensor,
    tensor_list,
    unwritten,
    whole,
)

A, B = whole((2, 3, 4)), whole((2, 4, 5))


def allocate(size):
    memory = c_void_p()
    assert lib.aclrtMalloc(byref(memory), c_size_t(size), 0) == 0
    return memory


def new_stream():
    stream = c_void_p()
    assert lib.aclrtCreateStream(byref(stream)) == 0
    return stream


def test_calls_out_of_order(environment):
    memory, out = c_void_p(), unwritten((2, 3, 5))
    call = Call("BatchMatMul", A, B, out, mode=0)
    assert lib.aclrtSetDevice(0) == 100001
    assert [lib.aclInit(None), lib.aclInit(None)] == [0, 100002]
    assert lib.aclrtMalloc(byref(memory), c_size_t(8), 0) == 107002
    assert "aclrtSetDevice" in message()
    assert lib.aclrtCreateStream(byref(memory)) == lib.aclrtSynchronizeDevice() == 107002
    assert lib.aclrtResetDevice(0) == 107002
    assert lib.aclrtSetDevice(1) == 107001
    assert call.run() == RUNTIME
    assert lib.aclrtSetDevice(0) == 0
    assert [lib.aclFinalize(), lib.aclFinalize()] == [0, 100037]
    assert call.run() == RUNTIME
    assert memory.value is None and np.isnan(out).all()


def test_freeing_after_the_end_is_harmless(device):
    memory, stream, handle = allocate(8), new_stream(), tensor(A)
    assert lib.aclrtResetDevice(0) == lib.aclFinalize() == 0
    assert (
        lib.aclrtFree(memory) == lib.aclrtDestroyStream(stream) == lib.aclDestroyTensor(handle) == 0
    )
    assert lib.aclrtFree(memory) == lib.aclrtDestroyStream(stream) == 107000
    assert lib.aclDestroyTensor(handle) == INVALID


def test_a_context_or_aclnn_init_serves_as_well(environment):
    context, count = c_void_p(), c_uint32()
    assert lib.aclnnFinalize() == RUNTIME
    assert lib.aclnnInit(None) == 0
    assert (lib.aclrtGetDeviceCount(byref(count)), count.value) == (0, 1)
    assert lib.aclrtCreateContext(byref(context), 1) == 107001
    assert lib.aclrtCreateContext(byref(context), 0) == lib.aclrtSetCurrentContext(context) == 0
    assert lib.aclrtSynchronizeDevice() == lib.aclrtSynchronizeStream(None) == 0
    assert lib.aclrtDestroyContext(context) == 0
    assert lib.aclrtSetCurrentContext(context) == lib.aclrtSynchronizeDevice() == 107002
    assert lib.aclnnFinalize() == 0


def test_a_context_ends_with_the_runtime(environment):
    context = c_void_p()
    assert lib.aclInit(None) == lib.aclrtCreateContext(byref(context), 0) == 0
    assert lib.aclFinalize() == lib.aclInit(None) == 0
    assert lib.aclrtSynchronizeDevice() == lib.aclrtSetCurrentContext(context) == 107002
    assert lib.aclrtDestroyContext(context) == 0


def test_a_bad_target_is_named(environment):
    environment.setenv("BATCHMM_TARGET", "951")
    assert lib.aclInit(None) == 100000
    assert "BATCHMM_TARGET is '951'" in message() and "950pr" in message()


def test_memory(device):
    memory, host = allocate(33), c_void_p()
    data = np.arange(100, dtype=np.uint8)

    def copy(to, room, source, count, kind=1):
        return lib.aclrtMemcpy(to, c_size_t(room), source, c_size_t(count), kind)

    assert memory.value % 64 == 0
    assert copy(memory, 64, address(data), 64) == copy(None, 0, None, 0) == 0
    assert copy(None, 8, address(data), 8) == copy(memory, 8, None, 8) == 100000
    assert copy(memory, 8, address(data), 8, kind=9) == 100000
    assert (
        copy(memory, 8, address(data[1:]), 9) == copy(memory, 99, address(data[1:]), 65) == 107000
    )
    assert lib.aclrtMemset(memory, c_size_t(1), 7, c_size_t(2)) == 107000
    assert lib.aclrtMemset(memory, c_size_t(2), 7, c_size_t(2)) == 0
    assert lib.aclrtMallocHost(byref(host), c_size_t(4)) == 0
    assert lib.aclrtMemcpyAsync(host, c_size_t(4), memory, c_size_t(4), 2, new_stream()) == 0
    assert ctypes.string_at(host, 4) == bytes([7, 7, 2, 3])
    assert [lib.aclrtFree(host), lib.aclrtFreeHost(host), lib.aclrtFree(None)] == [
        107000,
        0,
        100000,
    ]
    assert (
        lib.aclrtMalloc(None, c_size_t(8), 0)
        == lib.aclrtMalloc(byref(host), c_size_t(0), 0)
        == 100000
    )
    assert lib.aclrtMalloc(byref(host), c_size_t(2**64 - 1), 0) == 207001
    assert lib.aclrtFree(memory) == 0


def test_small_helpers():
    lib.aclFloat16ToFloat.restype = ctypes.c_float
    lib.aclFloatToFloat16.restype = ctypes.c_uint16
    assert lib.aclFloat16ToFloat(0xBE00) == -1.5
    assert lib.aclFloatToFloat16(ctypes.c_float(-1.5)) == 0xBE00
    assert [lib.aclDataTypeSize(code) for code in (0, 27, 12, 11, 17, 36, 29, -1)] == [
        4,
        2,
        1,
        8,
        16,
        1,
        0,
        0,
    ]
    assert lib.aclrtGetSocName().startswith(b"Ascend950")


def test_a_descriptor_gives_back_what_it_was_given():
    handle = describe([2, 3], f16, c_void_p(64), None, 5, NCL, [11])
    assert array_of(lib.aclGetViewShape, handle) == [2, 3]
    assert array_of(lib.aclGetViewStrides, handle) == [3, 1]
    assert array_of(lib.aclGetStorageShape, handle) == [11]
    assert lib.aclSetRawTensorAddr(handle, c_void_p(128)) == 0
    for name, value, expected in [
        ("ViewOffset", c_int64(), 5),
        ("Format", c_int(), NCL),
        ("DataType", c_int(), 1),
        ("RawTensorAddr", c_void_p(), 128),
    ]:
        getter = getattr(lib, f"aclGet{name}")
        assert (getter(handle, byref(value)), value.value) == (0, expected)
        assert getter(None, byref(value)) == getter(handle, None) == NULLPTR


def test_creating_and_destroying():
    two = c_uint64(2)
    assert (
        lib.aclCreateTensor(None, two, 0, None, c_int64(0), 2, numbers([1, 1]), two, None) is None
    )
    assert "viewDims is null" in message()
    assert lib.aclCreateScalar(None, 0) is lib.aclCreateIntArray(None, two) is None
    for kind in ("Tensor", "Scalar", "IntArray", "TensorList"):
        assert getattr(lib, f"aclDestroy{kind}")(None) == 0
    first, second = tensor(A), tensor(B)
    both = tensor_list(first, second)
    assert lib.aclDestroyTensor(first) == lib.aclDestroyTensorList(both) == 0
    assert lib.aclDestroyTensor(second) == INVALID
    assert "self has been destroyed" in refusal(
        "BatchMatMul", first, B, unwritten((2, 3, 5)), mode=0
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"storage": [23]}, "runs to element 24, outside its storage of 23"),
        ({"offset": 1}, "outside its storage"),
        ({"strides": [13, 4, 1]}, "outside its storage"),
        ({"strides": [2**62, 2**62, 1]}, "overflow"),
        ({"strides": [12, -4, 1]}, "negative"),
        ({"offset": -1}, "offset is -1"),
        ({"format": 3}, "the format 3"),
    ],
)
def test_a_bad_view(changes, cause):
    bad = describe(A.shape, f32, address(A), **changes)
    assert cause in refusal("BatchMatMul", bad, B, unwritten((2, 3, 5)), mode=0)


def test_a_refused_run_writes_nothing_and_can_be_tried_again(device):
    out = unwritten((2, 3, 5), f16)
    call = Call("BatchMatMul", A, B.astype(bf16), out, mode=0)
    handle, gone, small = call.arguments[0], new_stream(), allocate(32)
    lib.aclrtDestroyStream(gone)
    assert lib.aclnnBatchMatMul(None, call.size, call.executor, None) == NULLPTR
    assert lib.aclnnBatchMatMul(None, c_uint64(0), None, None) == NULLPTR
    assert lib.aclnnBatchMatMul(small, call.size, call.executor, None) == INVALID
    assert call.run(shortfall=1) == INVALID
    assert f"needs {call.size.value}" in message()
    assert call.run(gone) == RUNTIME
    for data, status in [(None, NULLPTR), (c_void_p(A.ctypes.data + 1), INVALID), (small, INVALID)]:
        lib.aclSetRawTensorAddr(handle, data)
        assert call.run() == status and "self" in message()
    assert np.isnan(out).all()
    lib.aclSetRawTensorAddr(handle, address(A))
    assert call.run() == 0
    assert_same(out, A @ B)


def test_an_executor_is_used_up(device):
    out = unwritten((2, 3, 5))
    call = Call("BatchMatMul", A, B, out, mode=0)
    assert np.isnan(out).all()
    for handle in call.arguments:
        assert lib.aclDestroyTensor(handle) == 0
    assert call.run() == 0
    assert_same(out, A @ B)
    out[...] = np.nan
    Call("BatchMatMul", A, B, out, mode=0)
    assert call.run() == INVALID and "used up" in message()
    assert lib.aclSetAclOpExecutorRepeatable(call.executor) == INVALID
    assert np.isnan(out).all()


@pytest.mark.parametrize("prefix", ["acl", "Acl"])
@pytest.mark.parametrize("kind", ["", "Input", "Output"])
def test_a_repeatable_executor_takes_new_addresses(device, prefix, kind):
    set_one = getattr(lib, f"{prefix}Set{kind}TensorAddr")
    set_member = getattr(lib, f"{prefix}SetDynamic{kind}TensorAddr")
    inputs, out = tensor_list(A, B), tensor(unwritten((2, 3, 5)))
    call = Call("Einsum", inputs, b"bij,bjk->bik", out)
    index, first, second, third = map(c_size_t, (99, 0, 1, 2))
    assert lib.aclSetAclOpExecutorRepeatable(call.executor) == 0
    for seed in range(3):
        b, result = whole(B.shape, seed=seed), unwritten((2, 3, 5))
        assert set_one(call.executor, index, out, address(result)) == 0
        assert set_member(call.executor, first, second, inputs, address(b)) == 0
        assert call.run() == 0
        assert_same(result, A @ b)
    assert set_member(call.executor, first, third, inputs, address(B)) == INVALID
    assert (
        set_one(None, index, out, address(B))
        == set_one(call.executor, index, None, address(B))
        == INNER_NULLPTR
    )
    assert set_member(call.executor, first, first, None, address(B)) == INNER_NULLPTR
    assert (
        lib.aclSetAclOpExecutorRepeatable(None)
        == lib.aclDestroyAclOpExecutor(None)
        == INNER_NULLPTR
    )
    assert lib.aclDestroyAclOpExecutor(call.executor) == 0
    assert call.run() == lib.aclDestroyAclOpExecutor(call.executor) == INVALID


def test_threads_with_their_own_streams(target):
    right = []

    def work(seed):
        assert lib.aclrtSetDevice(0) == 0
        stream, a, b = new_stream(), whole((4, 40, 60), f16, seed), whole((4, 60, 50), f32, seed)
        for _ in range(10):
            out = unwritten((4, 40, 50))
            assert Call("BatchMatMul", a, b, out, mode=0).run(stream) == 0
            assert lib.aclrtSynchronizeStream(stream) == 0
            right.append((out == a @ b).all() and message() == "")
        assert lib.aclrtDestroyStream(stream) == lib.aclrtResetDevice(0) == 0

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert right == [True] * 40
