// A batched product as a list of single ones, for peers that take a matrix at a time.
#pragma once

#include <omp.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "contenders/operands.hpp"

namespace batchmm::bench {

/// How BLAS describes a row-major matrix.
struct MatrixForm {
  explicit MatrixForm(const Layout& layout)
      : transposed(layout.stored_transposed),
        leading(layout.strides.from_end(transposed ? 1 : 2)) {}

  bool transposed;
  std::int64_t leading;
};

/// The matrices of one product.
struct Matrices {
  std::byte* a;
  std::byte* b;
  std::byte* c;
};

class Batch {
 public:
  explicit Batch(Operands& operands);

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Calls function(matrices) for each product, on the calling thread.
  template <class Function>
  void for_each(const Function& function) const {
    for_share(0, 1, function);
  }

  /// The same with the products spread over the threads.
  template <class Function>
  void spread(const Function& function) const {
#pragma omp parallel
    for_share(omp_get_thread_num(), omp_get_num_threads(), function);
  }

 private:
  /// A tiny product takes a few nanoseconds, so the loop keeps all that it needs in registers.
  template <class Function>
  void for_share(int thread, int threads, const Function& function) const {
    const std::int64_t begin = size_ * thread / threads;
    const std::int64_t end = size_ * (thread + 1) / threads;
    if (!uneven_.empty()) {
      for (std::int64_t index = begin; index < end; ++index) function(uneven_[index]);
      return;
    }
    const Matrices first = first_;
    const std::ptrdiff_t step_a = step_a_;
    const std::ptrdiff_t step_b = step_b_;
    const std::ptrdiff_t step_c = step_c_;
    for (std::int64_t index = begin; index < end; ++index) {
      function({first.a + index * step_a, first.b + index * step_b, first.c + index * step_c});
    }
  }

  std::int64_t size_;
  Matrices first_{};
  std::ptrdiff_t step_a_ = 0;
  std::ptrdiff_t step_b_ = 0;
  std::ptrdiff_t step_c_ = 0;
  /// Only if steps cannot describe the batch: reading it would slow tiny products.
  std::vector<Matrices> uneven_;
};

}  // namespace batchmm::bench
