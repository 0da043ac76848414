// The kinds of array that the library reads in place. The package brings all others to these.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "batchmm/options.hpp"

namespace batchmm::python {

namespace nb = nanobind;

enum class Maker { numpy, torch, cupy };

struct Array {
  View view;
  bool is_unsigned;
  bool is_writable;
  Maker maker;
  int gpu = -1;  ///< CUDA's number for the device that holds it; -1 for the host.

  [[nodiscard]] bool is_tensor() const { return maker == Maker::torch; }
  [[nodiscard]] bool goes_with(const Array& other) const {
    return maker == other.maker && gpu == other.gpu && is_unsigned == other.is_unsigned;
  }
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
/// Empty unless it is a plain CPU or CUDA tensor of a supported dtype whose memory holds its
/// values. Also empty if autograd would follow it, unless the call comes from below autograd.
std::optional<Array> from_torch(nb::handle object, bool below_autograd);
nb::object new_tensor(nb::handle like, const Dims& shape, bool as_f32);
/// Whether forward-mode autograd, a tracer, a dispatch mode or a transform must see every operator.
/// None of them need leave a mark on a tensor.
bool torch_is_watching();
/// Tells autograd that the tensor has changed.
void mark_written(nb::handle tensor);
int torch_threads();
/// Sets the stream that is PyTorch's current one for `options.device`, and TF32 if PyTorch would
/// use it for inputs of this dtype.
void use_torch_stream(CudaOptions& options, DType inputs);

/// Until this is called nothing is CuPy's.
void register_cupy(nb::handle module);
/// Empty unless it is a plain, aligned array of a floating-point dtype.
std::optional<Array> from_cupy(nb::handle object);
nb::object new_cupy(nb::handle like, const Dims& shape, bool as_f32);
void use_cupy_stream(CudaOptions& options);

inline std::optional<Array> from_python(nb::handle object, bool below_autograd = false) {
  std::optional<Array> array = from_numpy(object);
  if (!array) array = from_torch(object, below_autograd);
  return array ? array : from_cupy(object);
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
