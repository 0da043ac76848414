#include "cuda/run/blas.hpp"

#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

// What cuBLAS's manual recommends for Hopper. It promises the same bits beside other streams only
// if each has a workspace of its own.
constexpr std::int64_t kWorkspaceBytes = 32 << 20;

cudaDataType blas_type(DType dtype) {
  constexpr std::array kTypes{CUDA_R_32F, CUDA_R_64F, CUDA_R_16BF, CUDA_R_16F};
  return kTypes.at(static_cast<std::size_t>(dtype));
}

// cuBLAS's matrices are column-major, so it computes C^T = B^T A^T.
template <class Sum>
void call(cublasHandle_t handle, const BlasCalls& calls, cublasComputeType_t compute,
          const Addresses& at, Sum beta) {
  const Canonical& product = calls.product;
  const Axis& batch = product.inner_batch();
  const auto alpha = static_cast<Sum>(product.arithmetic.alpha);
  const cudaDataType input = blas_type(product.dtype());
  const BlasMatrix a = calls.matrix(kA);
  const BlasMatrix b = calls.matrix(kB);
  check(cublas().multiply(handle, b.along_k ? CUBLAS_OP_T : CUBLAS_OP_N,
                          a.along_k ? CUBLAS_OP_N : CUBLAS_OP_T, product.n.extent, product.m.extent,
                          product.inner_k().extent, &alpha, at[kB], input, b.leading,
                          batch.stride[kB], at[kA], input, a.leading, batch.stride[kA], &beta,
                          at[kC], blas_type(product.arithmetic.dtype[kC]), calls.matrix(kC).leading,
                          batch.stride[kC], batch.extent, compute, CUBLAS_GEMM_DEFAULT),
        "multiply");
}

void call_all(cublasHandle_t handle, const BlasCalls& calls, bool tf32, const Addresses& data) {
  const Canonical& product = calls.product;
  for (std::int64_t index = 0; index < product.batches; index += product.inner_batch().extent) {
    for (std::int64_t k = 0; k < product.depth; k += product.inner_k().extent) {
      Addresses at = data;
      const auto advance = [&](const Axis& axis, std::int64_t position) {
        for (const Operand operand : {kA, kB, kC})
          at[operand] += position * axis.stride[operand] * element_bytes(product, operand);
      };
      unravel(product.batch, index, advance);
      unravel(product.k, k, advance);
      const double beta = k == 0 ? calls.beta : 1;
      if (product.dtype() == DType::f64) {
        call(handle, calls, CUBLAS_COMPUTE_64F, at, beta);
      } else {
        call(handle, calls, tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, at,
             static_cast<float>(beta));
      }
    }
  }
}

}  // namespace

void run_blas(Queue& queue, const BlasCalls& calls, bool tf32, const Addresses& data,
              bool c_is_addend) {
  // All memory comes first, so that a lack of it leaves C as it was.
  const Canonical& product = calls.product;
  char* workspace = queue.borrow(kWorkspaceBytes, "cuBLAS's workspace");
  Addresses called = data;
  if (calls.finish)
    called[kC] = queue.borrow(output_elements(product) * element_bytes(product, kC), "C's sums");
  for (const Operand operand : {kA, kB}) {
    if (!calls.gather.at(operand)) continue;
    called[operand] = queue.borrow(calls.gathered_bytes.at(operand), "a dense copy of an input");
    queue.launch(*calls.gather.at(operand), {nullptr, nullptr, called[operand], data[operand]});
  }
  const Device::Blas blas = queue.device().blas();
  // Setting the stream forgets the workspace, so it comes first.
  check(cublas().set_stream(blas.handle, queue.stream()), "take the stream");
  check(cublas().set_workspace(blas.handle, workspace, kWorkspaceBytes), "take its workspace");
  // Otherwise it may add the parts of a split K in C's 16 bits.
  check(cublas().set_math_mode(blas.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "set its precision");

  if (calls.fill && !c_is_addend) queue.launch(*calls.fill, data);
  call_all(blas.handle, calls, tf32, called);
  if (calls.finish)
    queue.launch(*calls.finish, {called[kC], nullptr, data[kC], data[kAddend], data[kBias]});
}

}  // namespace batchmm::cuda
