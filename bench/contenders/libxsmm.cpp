// libxsmm's JIT kernel for one whole product, made beforehand. libxsmm is column-major, so it
// computes C^T = B^T A^T: its "A" is this file's B, and its "B" this file's A.
#include <fmt/core.h>
#include <libxsmm.h>
#include <omp.h>

#include <memory>

#include "contenders/batch.hpp"
#include "contenders/contender.hpp"

namespace batchmm::bench {
namespace {

libxsmm_datatype type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return LIBXSMM_DATATYPE_F32;
    case DType::f64: return LIBXSMM_DATATYPE_F64;
    case DType::bf16: return LIBXSMM_DATATYPE_BF16;
    default: return LIBXSMM_DATATYPE_F16;
  }
}

/// An operand as the kernel reads it: in place, or from a copy that libxsmm makes for each product.
class Input {
 public:
  Input(const MatrixForm& form, libxsmm_bitfield transposed_flag)
      : leading(form.leading), flags(form.transposed ? transposed_flag : 0) {}

  /// `stored` counts columns first, as libxsmm does. The copy's leading dimension is its `ldo`.
  Input(libxsmm_meltw_unary_type transform, const libxsmm_meltw_unary_shape& stored,
        libxsmm_bitfield flags)
      : leading(stored.ldo),
        flags(flags),
        copy_(libxsmm_dispatch_meltw_unary(transform, stored, LIBXSMM_MELTW_FLAG_UNARY_NONE)) {
    const std::int64_t bytes =
        std::int64_t{stored.m} * stored.n * LIBXSMM_TYPESIZE(stored.in0_type);
    for (int thread = 0; thread < omp_get_max_threads(); ++thread) {
      copies_.push_back(std::make_shared<cases::Tensor>(Layout(DType::f16, {bytes / 2})));
    }
  }

  [[nodiscard]] bool usable() const { return copies_.empty() || copy_ != nullptr; }

  [[nodiscard]] void* read(void* matrix) const {
    if (copy_ == nullptr) return matrix;
    libxsmm_meltw_unary_param arguments;
    arguments.in.primary = matrix;
    arguments.out.primary = copies_[omp_get_thread_num()]->data();
    copy_(&arguments);
    return arguments.out.primary;
  }

  libxsmm_blasint leading;
  libxsmm_bitfield flags;

 private:
  libxsmm_meltwfunction_unary copy_ = nullptr;
  std::vector<std::shared_ptr<cases::Tensor>> copies_;
};

/// A row-major copy of a matrix that is stored transposed.
Input untransposed(const MatrixForm& form, int rows, int columns, libxsmm_datatype type,
                   libxsmm_bitfield flags = 0) {
  return {LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_NORMT,
          libxsmm_create_meltw_unary_shape(rows, columns, form.leading, columns, type, type, type),
          flags};
}

/// A copy of B with pairs along K side by side, as the bf16 dot product takes them.
Input paired(MatrixForm form, int k, int n) {
  if (form.transposed) {
    // The pairs are adjacent already, so this is a transpose of 32-bit elements.
    form.leading /= 2;
    return untransposed(form, k / 2, n, LIBXSMM_DATATYPE_F32, LIBXSMM_GEMM_FLAG_VNNI_A);
  }
  const libxsmm_datatype type = LIBXSMM_DATATYPE_BF16;
  return {LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_VNNI2,
          libxsmm_create_meltw_unary_shape(n, k, form.leading, n, type, type, type),
          LIBXSMM_GEMM_FLAG_VNNI_A};
}

/// Null if libxsmm has no code for the shape but its scalar reference, which is for testing.
libxsmm_gemmfunction kernel_for(const Operands& operands, const Input& a, const Input& b) {
  const libxsmm_datatype type = type_of(operands.dtype);
  const libxsmm_gemm_shape shape = libxsmm_create_gemm_shape(
      operands.n, operands.m, operands.k, b.leading, a.leading, operands.n, type, type, type,
      operands.dtype == DType::f64 ? type : LIBXSMM_DATATYPE_F32);
  const libxsmm_gemmfunction kernel = libxsmm_dispatch_gemm(
      shape, LIBXSMM_GEMM_FLAG_BETA_0 | a.flags | b.flags, LIBXSMM_GEMM_PREFETCH_NONE);
  libxsmm_kernel_info info{};
  if (kernel != nullptr) libxsmm_get_kernel_info(reinterpret_cast<const void*>(kernel), &info);
  return info.is_reference_kernel != 0 ? nullptr : kernel;
}

void call(libxsmm_gemmfunction kernel, void* a, void* b, void* c) {
  libxsmm_gemm_param arguments;
  arguments.a.primary = b;
  arguments.b.primary = a;
  arguments.c.primary = c;
  kernel(&arguments);
}

template <class Multiply>
void add_ways(std::vector<Way>& ways, const std::string& name, Operands& operands,
              const Multiply& multiply) {
  const Batch batch(operands);
  ways.push_back({"spread " + name, [=] { batch.spread(multiply); }});
  if (operands.is_small()) ways.push_back({"serial " + name, [=] { batch.for_each(multiply); }});
}

/// A kernel copies a whole B that is transposed, or is bf16 and not paired, to the stack.
bool could_overflow_stack(const Operands& operands) {
  // Half of the 8 MiB that a thread's stack usually has.
  constexpr std::int64_t kRoomBytes = std::int64_t{4} << 20;
  const bool copies = operands.b.layout().stored_transposed || operands.dtype == DType::bf16;
  return copies && operands.k * operands.n * size_of(operands.dtype) > kRoomBytes;
}

}  // namespace

std::string contender_version() {
  libxsmm_init();
  return fmt::format("{} ({})", LIBXSMM_CONFIG_VERSION, libxsmm_get_target_arch());
}

std::vector<Way> contender_ways(Operands& operands, std::string_view /*variant*/) {
  operands.require_row_major_product();
  const MatrixForm a_form(operands.a.layout());
  const MatrixForm b_form(operands.b.layout());
  Input a(a_form, LIBXSMM_GEMM_FLAG_TRANS_B);
  Input b(b_form, LIBXSMM_GEMM_FLAG_TRANS_A);
  std::vector<Way> ways;
  if (const auto kernel = kernel_for(operands, a, b); kernel && !could_overflow_stack(operands)) {
    add_ways(ways, "in place", operands,
             [=](const Matrices& at) { call(kernel, at.a, at.b, at.c); });
  }

  // The kernels are at their best on row-major operands, and in bf16 on a paired B.
  const libxsmm_datatype type = type_of(operands.dtype);
  const bool pairs = operands.dtype == DType::bf16 && operands.k % 2 == 0;
  if (!a_form.transposed && !b_form.transposed && !pairs) return ways;
  if (a_form.transposed) a = untransposed(a_form, operands.m, operands.k, type);
  if (pairs) {
    b = paired(b_form, operands.k, operands.n);
  } else if (b_form.transposed) {
    b = untransposed(b_form, operands.k, operands.n, type);
  }
  if (const auto kernel = kernel_for(operands, a, b); kernel && a.usable() && b.usable()) {
    add_ways(ways, "repacked", operands,
             [=](const Matrices& at) { call(kernel, a.read(at.a), b.read(at.b), at.c); });
  }
  return ways;
}

}  // namespace batchmm::bench
