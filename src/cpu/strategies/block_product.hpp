// The loop nest under every strategy that uses register tiles: for each chunk of K, fetch A and B
// and sweep the tiles over the task's block of C.
#pragma once

#include "cpu/strategies/feeder.hpp"
#include "cpu/strategies/job.hpp"

namespace batchmm::cpu {

/// One thread's. `next` is the chunk that the thread will do after a call, for prefetching.
class BlockProduct {
 public:
  BlockProduct(const Job& job, char* scratch);

  /// Sums over all of K and writes the task's block of C.
  void run(const Task& task, const Task* next);

  /// Leaves in `sums` the sums of the span that starts at `k`. With null, which is for a product of
  /// one span, they go on to C.
  void sum_span(const Task& task, std::int64_t k, char* sums, const Chunk& next);

  [[nodiscard]] Chunk chunk_at(const Task* task, std::int64_t k) const;
  [[nodiscard]] Grid sums_grid(char* sums) const;

 private:
  void cut_into_tiles(const Extents& extents);
  void stream_columns(Sweep& sweep) const;
  void stream_rows(Sweep& sweep, std::int64_t next_chunk_distance) const;
  void sweep_tiles(Sweep& sweep) const;

  const Job& job_;
  const Plan& plan_;
  char* scratch_;
  Feeder a_, b_;
  Epilogue epilogue_;
  std::int64_t rows_ = 0, columns_ = 0;  ///< What the two splits below were made for.
  EvenSplit row_tiles_, strips_;
};

}  // namespace batchmm::cpu
