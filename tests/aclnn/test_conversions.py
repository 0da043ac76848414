"""Casts, and FRACTAL_NZ."""

from ctypes import POINTER, byref, c_int, c_int64, c_uint64, c_void_p
from itertools import product

import numpy as np
import pytest
from acl import (
    INVALID,
    ND,
    NULLPTR,
    NZ,
    RUNTIME,
    Call,
    address,
    array_of,
    assert_same,
    bf16,
    code_of,
    describe,
    f16,
    f32,
    fractals,
    lib,
    message,
    numbers,
    refusal,
    run,
    tensor,
    unwritten,
    whole,
)

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [f16, bf16, f32, np.float64]


def cast(values, dtype):
    out = np.zeros(values.shape, dtype)
    run("Cast", values, code_of(dtype), out)
    return out


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_cast_between_any_two_dtypes(device):
    values = np.array([[0, 1, 100, 127], [-1, -128, 3, 77]]).T
    for source, dtype in product([*INTEGERS, *FLOATS, np.bool], INTEGERS + FLOATS):
        given = (abs(values) // 2 if source in FLOATS and dtype in INTEGERS else values).astype(
            source
        )
        assert_same(cast(given, dtype), given)


def test_the_edges_of_a_cast(device):
    assert cast(np.array([np.nan, -1e30, 1e30, -1.9, 1.9], f32), np.int8).tolist() == [
        0,
        -128,
        127,
        -1,
        1,
    ]
    assert cast(np.array([-1, 2.0**64]), np.uint64).tolist() == [0, 2**64 - 1]
    assert cast(np.array([2**60 + 2**52 + 1]), bf16).astype(f32) == 2**60 + 2**53
    assert "not the dtype" in refusal("Cast", whole((2,)), code_of(f16), whole((2,)))
    assert "must be 2" in refusal("Cast", whole((2,)), code_of(f32), whole((3,)))
    assert "BOOL" in refusal("Cast", whole((2,)), code_of(np.bool), whole((2,), np.bool))


def weight_size(shape, dtype=None):
    size, array = c_uint64(), c_void_p(lib.aclCreateIntArray(numbers(shape), c_uint64(len(shape))))
    if dtype is None:
        return lib.aclnnCalculateMatmulWeightSize(array, byref(size)) or size.value
    return lib.aclnnCalculateMatmulWeightSizeV2(array, code_of(dtype), byref(size)) or size.value


def test_the_size_of_a_weight():
    assert weight_size([17, 33]) == weight_size([17, 33], bf16) == 32 * 48
    assert weight_size([2, 3, 17, 33], np.int8) == 6 * 32 * 64
    for shape, dtype in [
        ([2, 2, 2], None),
        ([2], f16),
        ([2] * 7, f16),
        ([2, 0], f16),
        ([2, 2], f32),
        ([2**40] * 2, f16),
    ]:
        assert weight_size(shape, dtype) == INVALID
    assert lib.aclnnCalculateMatmulWeightSize(None, byref(c_uint64())) == NULLPTR


@pytest.mark.parametrize("transposed", [False, True])
def test_a_weight_is_reordered_in_its_buffer(target, transposed):
    a, b = whole((2, 3, 20), f16), whole((2, 20, 37), f16)
    stored = b.swapaxes(1, 2) if transposed else b
    buffer = unwritten(weight_size(b.shape, f16), f16)
    buffer[: b.size] = stored.ravel()
    weight = describe(b.shape, f16, address(buffer), [740, 1, 20] if transposed else None)
    reorder = Call("TransMatmulWeight", weight)
    assert array_of(lib.aclGetStorageShape, weight) == list(fractals(stored).shape)
    assert array_of(lib.aclGetViewShape, weight) == list(b.shape)
    out = unwritten((2, 3, 37), f16)
    multiply = Call("BatchMatMulWeightNz", a, weight, out, mode=0)
    assert reorder.run() == multiply.run() == 0
    assert_same(buffer, fractals(stored).ravel())
    assert_same(out, a @ b)
    assert "may not be FRACTAL_NZ" in refusal("TransMatmulWeight", weight)
    assert "not dense" in refusal("TransMatmulWeight", b[..., ::2])


def format_for(source, format, dtype=-1):
    shape, rank, actual = POINTER(c_int64)(), c_uint64(), c_int()
    status = lib.aclnnNpuFormatCastCalculateSizeAndFormat(
        source, format, dtype, byref(shape), byref(rank), byref(actual)
    )
    return status or (tuple(shape[: rank.value]), actual.value)


@pytest.mark.parametrize("shape", [(1, 1), (16, 32), (2, 1, 3, 2, 17, 35)])
def test_a_format_cast_there_and_back(device, shape):
    plain, back = whole(shape, bf16), unwritten(shape, bf16)
    stored = unwritten(fractals(plain).shape, bf16)
    assert (
        format_for(tensor(plain), NZ)
        == format_for(tensor(plain), NZ, code_of(bf16))
        == (stored.shape, NZ)
    )
    nz = describe(shape, bf16, address(stored), format=NZ, storage=stored.shape)
    assert format_for(nz, ND) == (shape, ND)
    run("NpuFormatCast", plain, nz)
    run("NpuFormatCast", nz, back)
    assert_same(stored, fractals(plain))
    assert_same(back, plain)


def test_what_a_format_cast_refuses():
    plain = whole((4, 6), f16)
    assert format_for(None, NZ) == NULLPTR
    for source, format, dtype in [
        (plain, ND, -1),
        (plain, NZ, 0),
        (plain[0], NZ, -1),
        (plain[:0], NZ, -1),
        (plain[:, ::2], NZ, -1),
        (plain.astype(f32), NZ, -1),
    ]:
        assert format_for(tensor(source), format, dtype) == INVALID
    assert "exactly one" in refusal("NpuFormatCast", plain, plain.copy())


def test_a_format_cast_of_transposed_tensors(device):
    plain = whole((37, 20), f16)
    stored = unwritten(fractals(plain).shape, f16)
    assert format_for(tensor(plain.T), NZ) == (stored.shape, NZ)
    nz = describe((20, 37), f16, address(stored), [1, 20], format=NZ, storage=stored.shape)
    run("NpuFormatCast", plain.T, nz)
    assert_same(stored, fractals(plain))
    assert "only one" in refusal("NpuFormatCast", plain.T.copy(), nz)


def test_a_format_cast_onto_its_source_writes_nothing(device):
    plain = whole((16, 32), f16)
    nz = describe(plain.shape, f16, address(plain), format=NZ, storage=[2, 1, 16, 16])
    assert Call("NpuFormatCast", plain, nz).run() == RUNTIME
    assert "the NZ copy overlaps the plain tensor" in message()
    assert_same(plain, whole((16, 32)))
