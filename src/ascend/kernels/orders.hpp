// A strategy's order of work: the jobs that one cube core does. All else is the shared pipeline.
#pragma once

#include "ascend/kernels/buffers.hpp"

namespace batchmm::ascend::kernels {

/// A part of the product: a tile of one batch, or some whole batches.
struct Job {
  Range batches, m, n, k;
  std::int64_t result;         ///< Where its first sum goes,
  std::int64_t result_stride;  ///< and from there to the next row's.
};

__aicore__ inline Job job_in_c(const CubeParams& p, const Range& batches, const Range& m,
                               const Range& n) {
  return {batches,  m, n, {0, p.k}, (batches.begin * p.a.lines + m.begin) * p.b.lines + n.begin,
          p.b.lines};
}

/// Piece `piece` of the `pieces` into which share number `index` of an axis is cut.
__aicore__ inline Range cut(std::int64_t extent, std::int64_t share, std::int64_t index,
                            std::int64_t pieces = 1, std::int64_t piece = 0) {
  const Range whole = Range{0, extent}.part(index * share, share);
  const std::int64_t length = padded(ceil_div(whole.size(), pieces));
  return whole.part(whole.begin + piece * length, length);
}

/// asw_basic, base and the full loads: tiles in window order, the last round's perhaps in pieces.
class TileOrder {
 public:
  __aicore__ TileOrder(const CubeParams& p, std::int64_t core)
      : p_(p), core_(core), rounds_(p.tiles.rounds_of(core)) {}

  __aicore__ bool next(Job& job) {
    while (row_ == m_.end || n_.size() == 0) {
      if (round_ == rounds_) return false;
      take_share(p_.tiles.at(round_++, core_));
    }
    job = job_in_c(p_, {batch_, batch_ + 1}, m_.part(row_, p_.a.tile_lines),
                   n_.part(column_, p_.b.tile_lines));
    column_ = job.n.end == n_.end ? n_.begin : job.n.end;
    row_ = job.n.end == n_.end ? job.m.end : row_;
    return true;
  }

 private:
  __aicore__ void take_share(const DealtTile& dealt) {
    const std::int64_t row_pieces = dealt.is_split ? p_.tail_split_m : 1;
    const std::int64_t column_pieces = dealt.is_split ? p_.tail_split_n : 1;
    batch_ = dealt.batch;
    m_ = cut(p_.a.lines, p_.share_m, dealt.tile.row, row_pieces, dealt.piece % row_pieces);
    n_ = cut(p_.b.lines, p_.share_n, dealt.tile.column, column_pieces, dealt.piece / row_pieces);
    row_ = m_.begin;
    column_ = n_.begin;
  }

  const CubeParams& p_;
  std::int64_t core_, rounds_;
  std::int64_t round_ = 0;
  std::int64_t batch_ = 0;
  Range m_{0, 0};
  Range n_{0, 0};
  std::int64_t row_ = 0;
  std::int64_t column_ = 0;
};

/// stream_k: one slice of K of one tile, into this core's part of the workspace.
class SliceOrder {
 public:
  __aicore__ SliceOrder(const CubeParams& p, std::int64_t core)
      : p_(p), core_(core), done_(p.tiles.rounds_of(core) == 0) {}

  __aicore__ bool next(Job& job) {
    if (done_) return false;
    done_ = true;
    const DealtTile dealt = p_.tiles.at(0, core_);
    const Range n = cut(p_.b.lines, p_.share_n, dealt.tile.column);
    job = {{dealt.batch, dealt.batch + 1},
           cut(p_.a.lines, p_.share_m, dealt.tile.row),
           n,
           Range{0, p_.k}.part(dealt.piece * p_.k_per_core, p_.k_per_core),
           core_ * p_.partial_size,
           round_up(n.size(), p_.partial_row)};
    return true;
  }

 private:
  const CubeParams& p_;
  std::int64_t core_;
  bool done_;
};

/// merge_batch and the three iter_batch strategies: groups of whole batches.
class GroupOrder {
 public:
  __aicore__ GroupOrder(const CubeParams& p, std::int64_t core)
      : p_(p), core_(core), rounds_(p.groups.rounds()) {}

  __aicore__ bool next(Job& job) {
    while (left_.size() == 0) {
      if (round_ == rounds_) return false;
      left_ = p_.groups.at(round_++, core_);
    }
    job = job_in_c(p_, left_.part(left_.begin, p_.batch_l1), {0, p_.a.lines}, {0, p_.b.lines});
    left_.begin = job.batches.end;
    return true;
  }

 private:
  const CubeParams& p_;
  std::int64_t core_, rounds_;
  std::int64_t round_ = 0;
  Range left_{0, 0};
};

}  // namespace batchmm::ascend::kernels
