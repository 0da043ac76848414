// NumPy's own C API is several times quicker than the buffer protocol, and sees bfloat16 too.
#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

namespace batchmm::python {
namespace {

PyArrayObject* as_array(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

std::optional<DType> dtype_of_array(PyArrayObject* array) {
  const int type = PyArray_TYPE(array);
  if (type == NPY_FLOAT) return DType::f32;
  if (type == NPY_DOUBLE) return DType::f64;
  if (type == NPY_HALF) return DType::f16;
  if (PyTypeNum_ISINTEGER(type)) return integer_dtype(PyArray_ITEMSIZE(array));
  const bool is_bf16 =
      std::string_view(PyArray_DESCR(array)->typeobj->tp_name).ends_with("bfloat16");
  return is_bf16 && PyArray_ITEMSIZE(array) == 2 ? std::optional(DType::bf16) : std::nullopt;
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

std::optional<Array> from_numpy(nb::handle object) {
  if (!PyArray_CheckExact(object.ptr())) return std::nullopt;
  PyArrayObject* array = as_array(object);
  const std::optional<DType> dtype = dtype_of_array(array);
  if (!dtype || !PyArray_ISNOTSWAPPED(array)) return std::nullopt;
  Layout layout(*dtype, {}, {});
  const int shift = std::countr_zero(static_cast<unsigned>(size_of(*dtype)));
  auto offsets = reinterpret_cast<std::intptr_t>(PyArray_DATA(array));
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    layout.shape.push_back(PyArray_DIM(array, axis));
    layout.strides.push_back(PyArray_STRIDE(array, axis) >> shift);
    if (PyArray_DIM(array, axis) > 1) offsets |= PyArray_STRIDE(array, axis);
  }
  if ((offsets & (size_of(*dtype) - 1)) != 0) return std::nullopt;
  return Array{{PyArray_DATA(array), layout},
               PyArray_ISUNSIGNED(array),
               PyArray_ISWRITEABLE(array) != 0,
               Maker::numpy};
}

nb::object new_numpy(nb::handle like, const Dims& shape, bool as_f32) {
  PyArray_Descr* dtype = as_f32 ? PyArray_DescrFromType(NPY_FLOAT) : PyArray_DESCR(as_array(like));
  if (!as_f32) Py_INCREF(dtype);
  nb::object array = nb::steal(PyArray_NewFromDescr(&PyArray_Type, dtype, shape.size(),
                                                    shape.begin(), nullptr, nullptr, 0, nullptr));
  if (!array) throw nb::python_error();
  return array;
}

nb::object numpy_result(nb::object array) {
  return nb::steal(PyArray_Return(as_array(array.release())));
}

}  // namespace batchmm::python
