// The second half of stream_k. Slices are added in ascending order, so results repeat.
#pragma once

#include "ascend/kernels/orders.hpp"
#include "ascend/kernels/summer.hpp"

namespace batchmm::ascend::kernels {

/// Cross-core flags between all cube cores, and between one and both of its vector cores.
inline constexpr std::uint8_t kAllCoresMode = 0;
inline constexpr std::uint8_t kOwnVectorCoresMode = 2;
inline constexpr std::uint16_t kSliceWritten = 0;
inline constexpr std::uint16_t kAllSlicesWritten = 1;

/// For every cube core, once it has issued its last write.
__aicore__ inline void announce_slices() {
  AscendC::CrossCoreSetFlag<kAllCoresMode, PIPE_FIX>(kSliceWritten);
  AscendC::CrossCoreWaitFlag<kAllCoresMode, PIPE_FIX>(kSliceWritten);
  AscendC::CrossCoreSetFlag<kOwnVectorCoresMode, PIPE_FIX>(kAllSlicesWritten);
}

/// For every vector core. Those of the cube cores that made a tile share its rows.
template <class Out>
__aicore__ inline void sum_slices(const CubeParams& p, GM_ADDR workspace, GM_ADDR c) {
  AscendC::CrossCoreWaitFlag<kOwnVectorCoresMode, PIPE_MTE2>(kAllSlicesWritten);
  const std::int64_t slices = p.tiles.tail_pieces;
  const std::int64_t core = AscendC::GetBlockIdx();
  Job first{};
  if (!SliceOrder(p, round_down(core / 2, slices)).next(first)) return;
  const Job tile = job_in_c(p, first.batches, first.m, first.n);
  const Range rows = even_share(first.m.size(), 2 * slices, core % (2 * slices));

  Summer summer(p.ub.bytes);
  const Range columns{0, first.n.size()};
  const std::int64_t piece_columns = lesser(columns.end, summer_unit_bytes(p.ub.bytes) / kSumBytes);
  const std::int64_t piece_rows = summer.most_rows(piece_columns);
  for (std::int64_t row = rows.begin; row < rows.end; row += piece_rows) {
    for (std::int64_t column = 0; column < columns.end; column += piece_columns) {
      summer.begin(rows.part(row, piece_rows).size(), columns.part(column, piece_columns).size());
      const std::int64_t corner = first.result + row * first.result_stride + column;
      for (std::int64_t slice = 0; slice < slices; ++slice) {
        summer.add(global<float>(workspace)[corner + slice * p.partial_size], first.result_stride,
                   slice + 1 == slices);
      }
      summer.store(global<Out>(c)[tile.result + row * tile.result_stride + column],
                   tile.result_stride);
    }
  }
  summer.close();
}

}  // namespace batchmm::ascend::kernels
