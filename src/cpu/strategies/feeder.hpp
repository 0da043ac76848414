// Brings chunks of A or B to the register tiles: in place if possible, else gathered and packed.
#pragma once

#include <cstdint>

#include "cpu/strategies/job.hpp"
#include "cpu/strategies/tile_cover.hpp"

namespace batchmm::cpu {

struct Chunk {
  const Task* task;  ///< Null when there is no more work.
  std::int64_t k;
};

/// In its grids `row` steps along K and `column` from line to line, for A as for B.
class Feeder {
 public:
  /// All that follows from the shape of a chunk, so that it is worked out once for many.
  struct Recipe {
    struct Piece {
      Packing packing;
      std::int64_t from_offset, to_offset;
    };

    Extents block;  ///< Matrices, depth and lines.
    Grid source;    ///< The steps of the elements, after any gathering.
    Grid words;     ///< Those that the tiles see. The `row` of a B in strips depends on the strip.
    PackKernel pack;
    SmallVector<Piece, 2> pieces;
    PrefetchCursor next;  ///< As if the next chunk were at address 0.
  };

  Feeder(const Job& job, Operand operand, char* scratch);

  /// `strips` cuts B's vectors. The tiles will prefetch in `steps` steps.
  void prepare(Recipe& recipe, const Task& task, std::int64_t depth, const Split& strips,
               std::int64_t steps) const;
  /// The address of the chunk's first word.
  char* fetch(Recipe& recipe, const Chunk& chunk);
  /// Sets a cursor to what `next`, if it has the same shape, will read from the caller's memory.
  void aim(PrefetchCursor& cursor, const Recipe& recipe, const Chunk& current,
           const Chunk& next) const;
  /// Whether a chunk is one run of the caller's memory, in which each matrix has its own place.
  [[nodiscard]] bool is_one_run(const Recipe& recipe) const {
    return !packs() && recipe.next.step != 0 && recipe.next.run_end == kEndlessRun &&

           (steps_.batch > 0 || recipe.block.batches == 1);
  }

 private:
  /// What identifies the block of this operand that a task reads.
  struct Block {
    const char* origin;
    std::int64_t matrices, lines;
    bool operator==(const Block&) const = default;
  };

  [[nodiscard]] bool packs() const { return feed_ == Feed::packed || feed_ == Feed::resident; }
  [[nodiscard]] Block block(const Task& task) const;
  [[nodiscard]] char* locate(const Task& task, std::int64_t k) const;
  [[nodiscard]] char* gather(const Recipe& recipe, const Chunk& chunk) const;
  void prepare_lines(Recipe& recipe) const;
  void prepare_strips(Recipe& recipe, const Split& strips) const;
  [[nodiscard]] PrefetchCursor cursor_over(const Extents& block, const char* first,
                                           std::int64_t steps) const;

  const Job& job_;
  const WordFormat& format_;
  const Buffers::Input& buffer_;
  Operand operand_;
  Feed feed_;
  Storage storage_;
  bool gathers_;
  Grid steps_;
  char* scratch_;
  Block resident_{};
};

}  // namespace batchmm::cpu
