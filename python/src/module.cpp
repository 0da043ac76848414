#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>

#include <vector>

#include "batchmm/batchmm.hpp"
#include "bindings.hpp"

namespace batchmm::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyObject* type = error.code() == ErrorCode::out_of_memory  ? PyExc_MemoryError
                     : error.code() == ErrorCode::kernel_fault ? PyExc_RuntimeError
                                                               : PyExc_ValueError;
    // A message may quote part of a character.
    const std::string_view message = error.what();
    PyErr_SetObject(
        type,
        nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace")).ptr());
  }
}

// numpy.from_dlpack refuses bfloat16, so this gives such an array's memory as 16-bit integers.
nb::object bfloat16_bits(nb::handle producer) {
  nb::ndarray<nb::ro, nb::device::cpu> source;
  if (!nb::try_cast(producer, source, false) ||
      source.dtype().code != static_cast<int>(nb::dlpack::dtype_code::Bfloat))
    return nb::none();
  const std::vector<std::size_t> shape(source.shape_ptr(), source.shape_ptr() + source.ndim());
  const nb::capsule owner(new auto(source),
                          [](void* held) noexcept { delete static_cast<decltype(source)*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, const std::uint16_t>(
      static_cast<const std::uint16_t*>(source.data()), shape.size(), shape.data(), owner,
      source.stride_ptr()));
}

}  // namespace
}  // namespace batchmm::python

NB_MODULE(_native, module) {
  using namespace batchmm::python;
  import_numpy();
  nb::register_exception_translator(translate);
  bind_products(module);
  bind_plans(module);
  module.def("register_torch", &register_torch);
  module.def("register_cupy", &register_cupy);
  module.def("bfloat16_bits", &bfloat16_bits);
  module.def("num_threads", &batchmm::num_threads);
  module.def("set_num_threads", &batchmm::set_num_threads);
  module.attr("version") = batchmm::version();
}
