"""Without a GPU, the host's arrays pass for a GPU's, and the library runs on its stand-in."""

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, POINTER, c_int, c_int32, c_uint32, c_void_p, py_object
from types import SimpleNamespace

import numpy as np
import torch

# The stand-in reads this when it is loaded.
os.environ["STAND_IN_ALL_MEMORY"] = "1"
library = ctypes.CDLL(os.environ["STAND_IN_LIBRARY"], ctypes.RTLD_GLOBAL)
library.stand_in_last_stream.restype = c_void_p
current = SimpleNamespace(stream=None, devices=[])

_CUDA = 2
_CAPSULE_NAME = b"dlpack_exchange_api"
_Export = ctypes.PYFUNCTYPE(c_int, py_object, POINTER(c_int32))
_Stream = CFUNCTYPE(c_int, c_int, c_int32, POINTER(c_void_p))


class _Exchange(ctypes.Structure):
    _fields_ = [
        ("version", c_uint32 * 2),
        ("unused", c_void_p * 4),
        ("export", _Export),
        ("stream", _Stream),
    ]


def _relabel_tensors():
    """Have DLPack say that every tensor is on CUDA's device 0."""
    api = ctypes.pythonapi
    api.PyCapsule_GetPointer.restype, api.PyCapsule_New.restype = c_void_p, py_object
    capsule = py_object(torch.Tensor.__dlpack_c_exchange_api__)
    real = _Exchange.from_address(api.PyCapsule_GetPointer(capsule, _CAPSULE_NAME))

    def export(tensor, words):
        status = real.export(tensor, words)
        words[2] = _CUDA  # The device's type follows the pointer to the data.
        return status

    def stream(device_type, device, found):
        found[0] = current.stream
        return 0 if (device_type, device) == (_CUDA, 0) else -1

    table = _Exchange(real.version, export=_Export(export), stream=_Stream(stream))
    torch.Tensor.__dlpack_c_exchange_api__ = api.PyCapsule_New(
        ctypes.byref(table), _CAPSULE_NAME, None
    )
    return table


class _Device:
    id = 0

    def __enter__(self):
        current.devices.append(self)
        return self

    def __exit__(self, *error):
        current.devices.pop()


class _Array:
    """As much of cupy.ndarray as batchmm and these tests use. It too refuses to become NumPy's."""

    device = _Device()

    def __init__(self, values):
        self._values = values
        self.data = SimpleNamespace(ptr=values.ctypes.data)
        for name in ("shape", "strides", "dtype", "itemsize", "ndim"):
            setattr(self, name, getattr(values, name))

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __getitem__(self, index):
        return _Array(self._values[index])

    def swapaxes(self, *axes):
        return _Array(self._values.swapaxes(*axes))

    def astype(self, dtype, copy=True):
        return _Array(self._values.astype(dtype, copy=copy))

    def copy(self):
        assert current.devices, "CuPy would copy it to whichever GPU is current"
        return _Array(self._values.copy())

    def get(self):
        return self._values.copy()


_table = _relabel_tensors()
sys.modules["cupy"] = SimpleNamespace(
    ndarray=_Array,
    empty=lambda shape, dtype: _Array(np.empty(shape, dtype)),
    asarray=lambda values: values if isinstance(values, _Array) else _Array(np.array(values)),
    copyto=lambda to, source, casting: np.copyto(to._values, source._values, casting),
    cuda=SimpleNamespace(
        get_current_stream=lambda device: SimpleNamespace(ptr=current.stream or 0)
    ),
)
