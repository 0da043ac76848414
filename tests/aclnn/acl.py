"""Calls the libraries by CANN's names, on NumPy arrays."""

import ctypes
import os
from ctypes import byref, c_char_p, c_int8, c_int64, c_uint64, c_void_p

import ml_dtypes
import numpy as np

bf16 = ml_dtypes.bfloat16
f16, f32 = np.float16, np.float32

ND, NZ, NCL = 2, 29, 47
NULLPTR, INVALID, RUNTIME, INNER_NULLPTR = 161001, 161002, 361001, 561103
CODES = {"float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int16": 6, "uint16": 7}
CODES |= {"uint32": 8, "int64": 9, "uint64": 10, "float64": 11, "bool": 12, "complex64": 16}
CODES |= {"bfloat16": 27}

lib = ctypes.CDLL(os.path.join(os.environ["CANN_LIBRARIES"], "libopapi_nn.so"))
for name in ("Tensor", "Scalar", "IntArray", "TensorList"):
    getattr(lib, f"aclCreate{name}").restype = c_void_p
lib.aclGetRecentErrMsg.restype = lib.aclrtGetSocName.restype = c_char_p


def message():
    return lib.aclGetRecentErrMsg().decode()


def code_of(dtype):
    return CODES[np.dtype(dtype).name]


def numbers(values):
    return None if values is None else (c_int64 * len(values))(*values)


def address(array):
    return c_void_p(array.ctypes.data)


def describe(shape, dtype, data, strides=None, offset=0, format=ND, storage=None):
    storage = shape if storage is None else storage
    view = numbers(shape), c_uint64(len(shape)), code_of(dtype), numbers(strides), c_int64(offset)
    return c_void_p(
        lib.aclCreateTensor(*view, format, numbers(storage), c_uint64(len(storage)), data)
    )


def tensor(array, format=ND):
    """A view of the flat storage that owns the array's memory."""
    owner = array if array.base is None else array.base
    offset = (array.ctypes.data - owner.ctypes.data) // array.itemsize if array.size else 0
    strides = [stride // array.itemsize for stride in array.strides]
    handle = describe(
        array.shape, array.dtype, address(owner), strides, offset, format, [owner.size]
    )
    handle.keeps = owner
    return handle


def scalar(value):
    value = np.array(
        value, f32 if isinstance(value, int | float) and not isinstance(value, np.generic) else None
    )
    return c_void_p(lib.aclCreateScalar(address(value), code_of(value.dtype)))


def tensor_list(*members):
    handles = [tensor(x) if isinstance(x, np.ndarray) else x for x in members]
    handle = c_void_p(
        lib.aclCreateTensorList((c_void_p * len(handles))(*handles), c_uint64(len(handles)))
    )
    handle.keeps = handles
    return handle


def array_of(getter, handle):
    values, count = ctypes.POINTER(c_int64)(), c_uint64()
    assert getter(handle, byref(values), byref(count)) == 0
    return values[: count.value]


class Call:
    """The first phase of an operator. Arrays become tensors, and a mode is cubeMathType."""

    def __init__(self, name, *arguments, mode=None):
        self.name = f"aclnn{name}"
        self.arguments = [tensor(x) if isinstance(x, np.ndarray) else x for x in arguments]
        self.size, self.executor = c_uint64(0), c_void_p()
        self.status = getattr(lib, f"{self.name}GetWorkspaceSize")(
            *self.arguments,
            *([] if mode is None else [c_int8(mode)]),
            byref(self.size),
            byref(self.executor),
        )

    def run(self, stream=None, shortfall=0):
        assert self.status == 0, message()
        size = self.size.value - shortfall
        # Unaligned, and followed by a byte that must stay as it is.
        memory = np.full(size + 2, 0xFF, np.uint8)
        status = getattr(lib, self.name)(address(memory[1:]), c_uint64(size), self.executor, stream)
        assert memory[0] == memory[-1] == 0xFF
        return status


def run(name, *arguments, mode=None):
    assert Call(name, *arguments, mode=mode).run() == 0, message()


def refusal(name, *arguments, mode=None, status=INVALID):
    call = Call(name, *arguments, mode=mode)
    assert (call.status, call.executor.value) == (status, None)
    return message()


def whole(shape, dtype=f32, seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def unwritten(shape, dtype=f32):
    return np.full(shape, np.nan, dtype)


def assert_same(actual, expected):
    expected = np.asarray(expected).astype(actual.dtype)
    np.testing.assert_array_equal(
        actual.astype(np.float64), expected.astype(np.float64), strict=True
    )


def fractals(array):
    """FRACTAL_NZ, from its definition."""
    width = 32 // array.itemsize
    *batch, rows, columns = array.shape
    padded = np.pad(array, [(0, 0)] * len(batch) + [(0, -rows % 16), (0, -columns % width)])
    split = padded.reshape(*batch, -1, 16, padded.shape[-1] // width, width)
    return np.ascontiguousarray(np.moveaxis(split, -2, -4))


def nz_tensor(array, transposed=False):
    batch, k, n = array.shape
    stored = fractals(array.swapaxes(1, 2) if transposed else array)
    strides = [k * n, 1, k] if transposed else None
    handle = describe(array.shape, array.dtype, address(stored), strides, 0, NZ, stored.shape)
    handle.keeps = stored
    return handle
