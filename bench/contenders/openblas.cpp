// OpenBLAS through CBLAS. conda-forge builds it without the 16-bit types.
#include <cblas.h>
#include <fmt/core.h>
#include <omp.h>

#include <string_view>

#include "contenders/batch.hpp"
#include "contenders/contender.hpp"

namespace batchmm::bench {
namespace {

CBLAS_TRANSPOSE transpose_if(bool transposed) { return transposed ? CblasTrans : CblasNoTrans; }

/// Adds the ways to run a batch through `multiply`, which does one product.
template <class Multiply>
void add_ways(std::vector<Way>& ways, const std::string& routine, const Batch& batch,
              const Multiply& multiply) {
  ways.push_back({"spread " + routine, [=] {
                    openblas_set_num_threads(1);
                    batch.spread(multiply);
                  }});
  ways.push_back({"threaded " + routine, [=, threads = omp_get_max_threads()] {
                    openblas_set_num_threads(threads);
                    batch.for_each(multiply);
                  }});
}

template <class T, auto Gemm, auto Gemv>
std::vector<Way> ways_for(Operands& operands) {
  const Batch batch(operands);
  const MatrixForm a(operands.a.layout());
  const MatrixForm b(operands.b.layout());
  const blasint m = operands.m;
  const blasint n = operands.n;
  const blasint k = operands.k;
  const auto typed = [](std::byte* matrix) { return reinterpret_cast<T*>(matrix); };

  std::vector<Way> ways;
  add_ways(ways, "gemm", batch, [=](const Matrices& at) {
    Gemm(CblasRowMajor, transpose_if(a.transposed), transpose_if(b.transposed), m, n, k, 1,
         typed(at.a), a.leading, typed(at.b), b.leading, 0, typed(at.c), n);
  });
  // gemv takes the extents of the matrix as stored.
  if (n == 1) {
    add_ways(ways, "gemv", batch, [=](const Matrices& at) {
      Gemv(CblasRowMajor, transpose_if(a.transposed), a.transposed ? k : m, a.transposed ? m : k, 1,
           typed(at.a), a.leading, typed(at.b), b.transposed ? 1 : b.leading, 0, typed(at.c), 1);
    });
  } else if (m == 1) {
    add_ways(ways, "gemv", batch, [=](const Matrices& at) {
      Gemv(CblasRowMajor, transpose_if(!b.transposed), b.transposed ? n : k, b.transposed ? k : n,
           1, typed(at.b), b.leading, typed(at.a), a.transposed ? a.leading : 1, 0, typed(at.c), 1);
    });
  }
  return ways;
}

}  // namespace

std::string contender_version() {
  // The configuration reads "OpenBLAS 0.3.34 DYNAMIC_ARCH ...".
  std::string_view release = openblas_get_config();
  release.remove_prefix(release.find(' ') + 1);
  return fmt::format("{} ({})", release.substr(0, release.find(' ')), openblas_get_corename());
}

std::vector<Way> contender_ways(Operands& operands, std::string_view /*variant*/) {
  operands.require_row_major_product();
  if (operands.dtype == DType::f32) return ways_for<float, cblas_sgemm, cblas_sgemv>(operands);
  if (operands.dtype == DType::f64) return ways_for<double, cblas_dgemm, cblas_dgemv>(operands);
  return {};
}

}  // namespace batchmm::bench
