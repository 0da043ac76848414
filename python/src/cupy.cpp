// CuPy's arrays are read through their documented attributes, so this module is not built against
// CuPy.
#include <nanobind/stl/string.h>

#include "arrays.hpp"

namespace batchmm::python {
namespace {

// These references are never given up, since the module outlives the interpreter's clean-up.
struct Cupy {
  nb::handle array_type, empty, current_stream;
} cupy;

std::optional<DType> dtype_of_array(nb::handle array) {
  const nb::object type = array.attr("dtype");
  // An array over borrowed memory may have any dtype, so a kind of 'f' would not be enough.
  const char code = nb::cast<char>(type.attr("char"));
  if (code == 'e' || code == 'f' || code == 'd')
    return code == 'e' ? DType::f16 : code == 'f' ? DType::f32 : DType::f64;
  return nb::cast<std::string>(type.attr("name")) == "bfloat16" ? std::optional(DType::bf16)
                                                                : std::nullopt;
}

}  // namespace

void register_cupy(nb::handle module) {
  const auto keep = [](nb::object object) { return object.release(); };
  cupy = {keep(module.attr("ndarray")), keep(module.attr("empty")),
          keep(module.attr("cuda").attr("get_current_stream"))};
}

std::optional<Array> from_cupy(nb::handle object) {
  if (!object.type().is(cupy.array_type)) return std::nullopt;
  const std::optional<DType> dtype = dtype_of_array(object);
  if (!dtype) return std::nullopt;
  Layout layout(*dtype, {}, {});
  void* data = PyLong_AsVoidPtr(object.attr("data").attr("ptr").ptr());
  auto offsets = reinterpret_cast<std::intptr_t>(data);
  for (const nb::handle extent : object.attr("shape"))
    layout.shape.push_back(nb::cast<std::int64_t>(extent));
  for (const nb::handle stride : object.attr("strides")) {
    const auto bytes = nb::cast<std::int64_t>(stride);
    offsets |= bytes;
    layout.strides.push_back(bytes / size_of(*dtype));
  }
  if (offsets % size_of(*dtype) != 0) return std::nullopt;
  return Array{
      {data, layout}, false, true, Maker::cupy, nb::cast<int>(object.attr("device").attr("id"))};
}

nb::object new_cupy(nb::handle like, const Dims& shape, bool as_f32) {
  // CuPy allocates on the current GPU.
  const nb::object device = like.attr("device");
  device.attr("__enter__")();
  const auto leave = [&] { device.attr("__exit__")(nb::none(), nb::none(), nb::none()); };
  try {
    nb::object array =
        cupy.empty(to_tuple(shape), as_f32 ? nb::str("float32") : nb::object(like.attr("dtype")));
    leave();
    return array;
  } catch (const nb::python_error&) {
    leave();
    throw;
  }
}

void use_cupy_stream(CudaOptions& options) {
  options.stream = PyLong_AsVoidPtr(cupy.current_stream(options.device).attr("ptr").ptr());
}

}  // namespace batchmm::python
