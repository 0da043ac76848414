// cuBLAS's GEMM as its manual defines it, with the manual's conditions on the arguments.
#include <cublas_v2.h>

#include <bit>

#include "batchmm/dtype.hpp"
#include "memory.hpp"
#include "state.hpp"

struct StandInBlas {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace batchmm::stand_in {
namespace {

struct Matrices {
  template <class Function>
  auto with_element(std::int64_t matrix, std::int64_t row, std::int64_t column,
                    const Function& function) const {
    const DType dtype = type == CUDA_R_32F   ? DType::f32
                        : type == CUDA_R_64F ? DType::f64
                        : type == CUDA_R_16F ? DType::f16
                                             : DType::bf16;
    if (operation == CUBLAS_OP_T) std::swap(row, column);
    return visit(dtype, [&]<class T>(T) {
      T* element =
          static_cast<T*>(const_cast<void*>(data)) + matrix * stride + column * leading + row;
      check_global(element, sizeof(T), sizeof(T));
      return function(*element);
    });
  }
  [[nodiscard]] double get(std::int64_t matrix, std::int64_t row, std::int64_t column) const {
    return with_element(matrix, row, column, [](auto value) { return static_cast<double>(value); });
  }
  [[nodiscard]] bool holds(std::int64_t rows, std::int64_t columns) const {
    return leading >= (operation == CUBLAS_OP_N ? rows : columns) && stride >= 0;
  }

  const void* data;
  cudaDataType type;
  cublasOperation_t operation;
  std::int64_t leading, stride;
};

double as_input(double value, cublasComputeType_t compute) {
  if (compute != CUBLAS_COMPUTE_32F_FAST_TF32) return value;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) & ~0x1fffU);
}

template <class Body>
cublasStatus_t call(bool is_legal, const Body& body) {
  const auto turn = take_turn();
  if (!is_legal || must_fail()) return CUBLAS_STATUS_INVALID_VALUE;
  body();
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace
}  // namespace batchmm::stand_in

using namespace batchmm::stand_in;

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "invalid value"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const auto turn = take_turn();
  return call(!is_forbidden_by_capture(), [&] { *handle = new StandInBlas; });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return call(true, [&] { *handle = {stream, false}; });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t /*bytes*/) {
  return call(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0,
              [&] { handle->has_workspace = true; });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t /*mode*/) {
  return call(true, [] {});
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation,
    std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
    cudaDataType a_type, std::int64_t a_leading, long long a_stride, const void* b,
    cudaDataType b_type, std::int64_t b_leading, long long b_stride, const void* beta, void* c,
    cudaDataType c_type, std::int64_t c_leading, long long c_stride, std::int64_t batch,
    cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  const Matrices as{a, a_type, a_operation, a_leading, a_stride};
  const Matrices bs{b, b_type, b_operation, b_leading, b_stride};
  const Matrices cs{c, c_type, CUBLAS_OP_N, c_leading, c_stride};
  const bool is_f64 = compute == CUBLAS_COMPUTE_64F;
  const auto factor = [&](const void* at) -> double {
    return is_f64 ? *static_cast<const double*>(at) : *static_cast<const float*>(at);
  };
  const auto multiply = [=, scale = factor(alpha), c_scale = factor(beta)] {
    for (std::int64_t i = 0; i < batch * m * n; ++i) {
      const std::int64_t matrix = i / (m * n);
      const std::int64_t row = i % m;
      const std::int64_t column = i / m % n;
      double sum = 0;
      for (std::int64_t step = 0; step < k && scale != 0; ++step) {
        sum += as_input(as.get(matrix, row, step), compute) *
               as_input(bs.get(matrix, step, column), compute);
      }
      sum = scale * sum + (c_scale == 0 ? 0 : c_scale * cs.get(matrix, row, column));
      cs.with_element(matrix, row, column, [&]<class T>(T& element) { element = T(sum); });
    }
  };
  const bool types_agree = a_type == b_type && is_f64 == (a_type == CUDA_R_64F) &&
                           (c_type == a_type || (c_type == CUDA_R_32F && !is_f64)) &&
                           (compute != CUBLAS_COMPUTE_32F_FAST_TF32 || a_type == CUDA_R_32F);
  return call(
      types_agree && as.holds(m, k) && bs.holds(k, n) && cs.holds(m, n) && handle->has_workspace,
      [&] { enqueue(handle->stream, multiply); });
}
