// The loop nest under every strategy that uses register tiles: for each chunk of K, fetch A and B
// and sweep the tiles over the task's block of C.
#pragma once

#include <array>

#include "cpu/strategies/feeder.hpp"
#include "cpu/strategies/job.hpp"
#include "cpu/strategies/tile_cover.hpp"

namespace batchmm::cpu {

/// One thread's. `next` is the chunk that the thread will do after a call, for prefetching.
class BlockProduct {
 public:
  BlockProduct(const Job& job, char* scratch);

  /// Sums over all of K and writes the task's block of C.
  void run(const Task& task, const Task* next);

  /// Leaves the sums of one chunk, of `depth` elements of K, in `sums`.
  void sum_chunk(const Chunk& chunk, std::int64_t depth, char* sums, const Chunk& next);

 private:
  /// How chunks of one shape are done. From one to the next only addresses change, which is cheap
  /// enough for chunks that fit in L1.
  struct Routine {
    Extents extents;
    std::int64_t depth = -1;
    TileCover cover;
    Feeder::Recipe a, b;
    Sweep sweep;
    std::int64_t matrices_at_once;
    std::array<std::int64_t, 2> ahead;  ///< Of A and B within this chunk, or 0 for the next chunk.
  };

  [[nodiscard]] Grid sums_grid(char* sums) const;
  /// Leaves in `sums` the sums of the span that starts at `k`. With null, which is for a product of
  /// one span, they go on to C.
  void sum_span(const Task& task, std::int64_t k, char* sums, const Chunk& next);
  Routine& fetch(const Chunk& chunk, std::int64_t depth, const Chunk& next);
  void prepare(Routine& routine, const Task& task, std::int64_t depth) const;
  void prepare_groups(Routine& routine) const;
  static void sweep_groups(Routine& routine);
  [[nodiscard]] std::int64_t output_ahead() const;
  [[nodiscard]] Stream stream_of(const Sweep& sweep, std::int64_t columns) const;

  const Job& job_;
  const Plan& plan_;
  char* scratch_;
  Feeder a_, b_;
  Epilogue epilogue_;
  std::array<Routine, 2> routines_;  ///< For a shorter chunk, and for a whole summation block.
};

}  // namespace batchmm::cpu
