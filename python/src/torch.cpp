// Tensors arrive through DLPack's C exchange API, so this module is not built against PyTorch.
#include <nanobind/ndarray.h>

#include "arrays.hpp"

namespace batchmm::python {
namespace {

// The start of DLPackExchangeAPI, whose layout is fixed for a major version.
struct ExchangeTable {
  static constexpr std::uint32_t kMajorVersion = 1;

  std::uint32_t major, minor;
  const ExchangeTable* older;
  void* allocate;
  void* export_owned;
  void* import_owned;
  int (*export_borrowed)(void* object, nb::dlpack::dltensor* tensor);
  int (*current_stream)(int device_type, std::int32_t device, void** stream);
};

// These references are never given up, since the module outlives the interpreter's clean-up.
struct Torch {
  const ExchangeTable* exchange = nullptr;
  nb::handle tensor_type, parameter_type, float32;
  nb::handle is_grad_enabled, get_num_threads, increment_version, forward_ad;
  nb::handle is_tracing, count_modes, is_transforming, cuda_matmul;
  nb::handle requires_grad, is_neg, new_empty, storage_offset, current_level;
} torch;

bool is_true(const nb::object& value) { return value.is(Py_True); }

bool needs_gradient(nb::handle tensor) {
  return is_true(tensor.attr(torch.requires_grad)) && is_true(torch.is_grad_enabled());
}

// Zero tensors and functional tensors have elements but no memory. A view of one counts its offset
// from the null pointer, and DLPack may then give that sum.
bool lacks_memory(nb::handle tensor, std::uintptr_t address, std::int64_t element_bytes) {
  return address == nb::cast<std::uintptr_t>(tensor.attr(torch.storage_offset)()) *
                        static_cast<std::uintptr_t>(element_bytes);
}

// Nothing else would tell a user that a whole model's weights pass batchmm by.
void warn_unaligned() {
  if (PyErr_WarnEx(PyExc_RuntimeWarning,
                   "batchmm leaves products of unaligned tensors to PyTorch. Weights mapped from a "
                   "file may be unaligned; copy them once: "
                   "for p in model.parameters(): p.data = p.data.clone()",
                   1) != 0)
    throw nb::python_error();
}

std::optional<DType> dtype_of_tensor(const nb::dlpack::dtype& type) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(type.code);
  if (code == Code::Int || code == Code::UInt)
    return type.bits % 8 == 0 ? integer_dtype(type.bits / 8) : std::nullopt;
  if (code == Code::Bfloat) return DType::bf16;
  if (code != Code::Float) return std::nullopt;
  return type.bits == 16 ? DType::f16 : type.bits == 32 ? DType::f32 : DType::f64;
}

}  // namespace

void register_torch(nb::handle module) {
  const auto keep = [](nb::object object) { return object.release(); };
  const auto name = [](const char* text) { return nb::handle(PyUnicode_InternFromString(text)); };
  const nb::object capsule =
      nb::getattr(module.attr("Tensor"), "__dlpack_c_exchange_api__", nb::none());
  const auto* table = PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0
                          ? static_cast<const ExchangeTable*>(
                                PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"))
                          : nullptr;
  while (table && table->major != ExchangeTable::kMajorVersion) table = table->older;
  if (!table || !table->export_borrowed)
    throw nb::import_error("batchmm needs PyTorch 2.10 or later, for DLPack's C exchange API");
  torch = {
      .exchange = table,
      .tensor_type = keep(module.attr("Tensor")),
      .parameter_type = keep(module.attr("nn").attr("Parameter")),
      .float32 = keep(module.attr("float32")),
      .is_grad_enabled = keep(module.attr("is_grad_enabled")),
      .get_num_threads = keep(module.attr("get_num_threads")),
      .increment_version = keep(module.attr("autograd").attr("graph").attr("increment_version")),
      .forward_ad = keep(module.attr("autograd").attr("forward_ad")),
      .is_tracing = keep(module.attr("_C").attr("_is_tracing")),
      .count_modes = keep(module.attr("_C").attr("_len_torch_dispatch_stack")),
      .is_transforming = keep(module.attr("_C").attr("_are_functorch_transforms_active")),
      .cuda_matmul = keep(module.attr("backends").attr("cuda").attr("matmul")),
      .requires_grad = name("requires_grad"),
      .is_neg = name("is_neg"),
      .new_empty = name("new_empty"),
      .storage_offset = name("storage_offset"),
      .current_level = name("_current_level")};
}

std::optional<Array> from_torch(nb::handle object, bool below_autograd) {
  if (!object.type().is(torch.tensor_type) && !object.type().is(torch.parameter_type))
    return std::nullopt;
  // DLPack cannot say that a tensor is a negated view. The dispatcher has resolved those already.
  if (!below_autograd && (needs_gradient(object) || is_true(object.attr(torch.is_neg)())))
    return std::nullopt;
  nb::dlpack::dltensor tensor;
  if (torch.exchange->export_borrowed(object.ptr(), &tensor) != 0) {
    PyErr_Clear();  // It has no strided memory.
    return std::nullopt;
  }
  const std::optional<DType> dtype = dtype_of_tensor(tensor.dtype);
  const bool is_on_gpu = tensor.device.device_type == nb::device::cuda::value;
  if (!dtype || (!is_on_gpu && tensor.device.device_type != nb::device::cpu::value))
    return std::nullopt;
  const auto rank = static_cast<std::size_t>(tensor.ndim);
  const Layout layout(*dtype, Dims(std::span(tensor.shape, rank)),
                      Dims(std::span(tensor.strides, rank)));
  void* data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  if (address % size_of(*dtype) != 0) {
    if (below_autograd) warn_unaligned();
    return std::nullopt;
  }
  if (std::ranges::count(layout.shape, 0) == 0 &&
      (tensor.data == nullptr || lacks_memory(object, address, size_of(*dtype))))
    return std::nullopt;
  return Array{{data, layout},
               tensor.dtype.code == static_cast<int>(nb::dlpack::dtype_code::UInt),
               true,
               Maker::torch,
               is_on_gpu ? tensor.device.device_id : -1};
}

nb::object new_tensor(nb::handle like, const Dims& shape, bool as_f32) {
  if (as_f32) return like.attr(torch.new_empty)(to_tuple(shape), nb::arg("dtype") = torch.float32);
  return like.attr(torch.new_empty)(to_tuple(shape));
}

bool torch_is_watching() {
  return nb::cast<int>(torch.forward_ad.attr(torch.current_level)) >= 0 ||
         is_true(torch.is_tracing()) || nb::cast<int>(torch.count_modes()) > 0 ||
         is_true(torch.is_transforming());
}

void mark_written(nb::handle tensor) { torch.increment_version(tensor); }

void use_torch_stream(CudaOptions& options, DType inputs) {
  if (torch.exchange->current_stream(nb::device::cuda::value, options.device, &options.stream) != 0)
    throw nb::python_error();
  options.tf32 =
      inputs == DType::f32 && torch.cuda_matmul.attr("fp32_precision").equal(nb::str("tf32"));
}

int torch_threads() { return nb::cast<int>(torch.get_num_threads()); }

}  // namespace batchmm::python
