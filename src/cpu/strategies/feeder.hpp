// Brings chunks of A or B to the register tiles: in place if possible, else gathered and packed.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/strategies/job.hpp"

namespace batchmm::cpu {

/// `count` things cut into the fewest pieces of at most `limit`, as evenly as possible: first the
/// larger pieces, then those that are one smaller.
struct EvenSplit {
  struct Kind {
    std::int64_t first, pieces, size;
  };

  EvenSplit() = default;
  EvenSplit(std::int64_t count, std::int64_t limit) : pieces(ceil_div(count, limit)) {
    const std::int64_t size = ceil_div(count, pieces);
    const std::int64_t larger = count - pieces * (size - 1);
    kinds = {{{0, larger, size}, {larger * size, pieces - larger, size - 1}}};
  }

  /// Not evenly: pieces of exactly `size`, and then what is left.
  static EvenSplit whole_first(std::int64_t count, std::int64_t size) {
    if (count <= size) return {count, size};
    EvenSplit split;
    split.pieces = ceil_div(count, size);
    split.kinds = {{{0, count / size, size},
                    {round_down(count, size), split.pieces - count / size, count % size}}};
    return split;
  }

  std::int64_t pieces = 0;
  std::array<Kind, 2> kinds{};
};

struct Chunk {
  const Task* task;  ///< Null when there is no more work.
  std::int64_t k, depth;
};

/// In its grids `row` steps along K and `column` from line to line, for A as for B.
class Feeder {
 public:
  Feeder(const Job& job, Operand operand, char* scratch);

  /// `strips` cuts B's vectors; the `row` of a packed B depends on the strip and is not set.
  Grid fetch(const Chunk& chunk, const EvenSplit& strips);

  /// Fetches what `next` will read from the caller's memory, over `steps` steps.
  [[nodiscard]] PrefetchCursor prefetch(const Chunk& current, const Chunk& next,
                                        std::int64_t steps) const;
  /// Bytes from the one chunk's first element to the other's.
  [[nodiscard]] std::int64_t distance(const Chunk& current, const Chunk& next) const;

  [[nodiscard]] bool packs() const { return feed_ == Feed::packed || feed_ == Feed::resident; }
  /// Whether fetch() gives strips of words.
  [[nodiscard]] bool gives_strips() const { return packs() || feed_ == Feed::prepacked; }

 private:
  /// What identifies the block of this operand that a task reads.
  struct Block {
    const char* origin;
    std::int64_t matrices, lines;
    bool operator==(const Block&) const = default;
  };

  [[nodiscard]] Block block(const Task& task) const;
  [[nodiscard]] Grid locate(const Task& task, std::int64_t k) const;
  [[nodiscard]] bool needs_gathering(const Chunk& chunk) const;
  [[nodiscard]] Grid gather(const Chunk& chunk) const;
  [[nodiscard]] Grid source(const Chunk& chunk) const;
  void pack(const Chunk& chunk, const Grid& to, const EvenSplit& strips) const;

  const Job& job_;
  const WordFormat& format_;
  const Buffers::Input& buffer_;
  Operand operand_;
  Feed feed_;
  Storage storage_;
  Grid steps_;
  char* scratch_;
  Block resident_{};
};

}  // namespace batchmm::cpu
