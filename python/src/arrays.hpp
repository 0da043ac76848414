// The two kinds of array that the library reads in place. The package brings all others to these.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "batchmm/view.hpp"

namespace batchmm::python {

namespace nb = nanobind;

struct Array {
  View view;
  bool is_unsigned;
  bool is_writable;
  bool is_tensor;
};

void import_numpy();
/// Empty unless it is a plain ndarray of a supported dtype, aligned and in the machine's byte
/// order.
std::optional<Array> from_numpy(nb::handle object);
/// With the dtype of `like`, or else float32.
nb::object new_numpy(nb::handle like, const Dims& shape, bool as_f32);
/// NumPy gives a scalar in place of an array without axes.
nb::object numpy_result(nb::object array);

/// Until this is called nothing is a tensor, so PyTorch need not be there.
void register_torch(nb::handle module);
/// Empty unless it is a plain CPU tensor of a supported dtype whose memory holds its values. Also
/// empty if autograd would follow it, unless the call comes from below autograd.
std::optional<Array> from_torch(nb::handle object, bool below_autograd);
nb::object new_tensor(nb::handle like, const Dims& shape, bool as_f32);
/// Whether forward-mode autograd, a tracer, a dispatch mode or a transform must see every operator.
/// None of them need leave a mark on a tensor.
bool torch_is_watching();
/// Tells autograd that the tensor has changed.
void mark_written(nb::handle tensor);
int torch_threads();

inline std::optional<Array> from_python(nb::handle object, bool below_autograd = false) {
  std::optional<Array> array = from_numpy(object);
  return array ? array : from_torch(object, below_autograd);
}

inline nb::tuple to_tuple(const Dims& shape) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(shape.size()));
  for (int i = 0; i < shape.size(); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(shape[i]).release().ptr());
  return tuple;
}

inline std::optional<DType> integer_dtype(std::int64_t bytes) {
  for (const DType dtype : {DType::i8, DType::i16, DType::i32, DType::i64}) {
    if (size_of(dtype) == bytes) return dtype;
  }
  return std::nullopt;
}

}  // namespace batchmm::python
