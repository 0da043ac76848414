// How a job is cut to fit the buffers: into stages along K for L1, and into blocks for L0C.
#pragma once

#include "ascend/kernels/orders.hpp"

namespace batchmm::ascend::kernels {

/// What one copy of L1 holds. A job of several stages has only one block.
struct Stage {
  Job job;
  Range k;
  Range sum;       ///< The part of K that is summed in L0C before it is written.
  bool first_job;  ///< Whatever stays in L1 is loaded during this one.

  [[nodiscard]] __aicore__ bool takes_bias(const CubeParams& p) const {
    return p.bias != TermType::none && k.begin == 0;
  }
};

template <class Order>
class Stages {
 public:
  __aicore__ Stages(const CubeParams& p, std::int64_t core) : p_(p), order_(p, core) {}

  __aicore__ bool next() {
    std::int64_t first = stage.k.end;
    if (first == stage.job.k.end) {
      if (!order_.next(stage.job)) return false;
      stage.first_job = jobs_++ == 0;
      first = stage.sum.end = stage.job.k.begin;
    }
    if (first == stage.sum.end) {
      const std::int64_t left = stage.job.k.end - first;
      stage.sum = {first, first + (left < 2 * p_.sum_length ? left : p_.sum_length)};
    }
    stage.k = stage.sum.part(first, p_.k_l1);
    return true;
  }

  Stage stage{};

 private:
  const CubeParams& p_;
  Order order_;
  std::int64_t jobs_ = 0;
};

/// What one copy of L0C holds, counted from the start of its job.
struct Block {
  Range batches, m, n;
};

/// N is outermost within a batch, then M.
class Blocks {
 public:
  __aicore__ Blocks(const CubeParams& p, const Job& job)
      : p_(p), all_{{0, job.batches.size()}, {0, job.m.size()}, {0, job.n.size()}} {}

  __aicore__ bool next() {
    if (batch_ == all_.batches.end) return false;
    block = {all_.batches.part(batch_, p_.batch_out), all_.m.part(row_, p_.a.block_lines),
             all_.n.part(column_, p_.b.block_lines)};
    row_ = block.m.end == all_.m.end ? 0 : block.m.end;
    if (row_ == 0) column_ = block.n.end == all_.n.end ? 0 : block.n.end;
    if (row_ == 0 && column_ == 0) batch_ = block.batches.end;
    return true;
  }

  Block block{};

 private:
  const CubeParams& p_;
  Block all_;
  std::int64_t batch_ = 0;
  std::int64_t row_ = 0;
  std::int64_t column_ = 0;
};

}  // namespace batchmm::ascend::kernels
