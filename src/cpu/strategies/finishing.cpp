#include "cpu/strategies/finishing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/strategies/copy.hpp"

namespace batchmm::cpu {
namespace {

// So many rows of any length make whole vectors.
constexpr std::int64_t kRowsJoined = kMaxVectorBytes / 4;
// A longer row wastes little in its last vector.
constexpr std::int64_t kLongestShortRow = 48;

}  // namespace

void finish_block(const KernelSet& kernels, Epilogue epilogue, Grid sums, Extents extents) {
  // With OpenMP, Clang 16 lets no lambda capture a structured binding.
  std::int64_t& batches = extents.batches;
  std::int64_t& rows = extents.rows;
  std::int64_t& columns = extents.columns;
  const std::array grids{&sums, &epilogue.c.grid, &epilogue.terms[0].grid, &epilogue.terms[1].grid};
  const auto rows_adjoin = [&](const Grid* grid) { return grid->row == columns * grid->column; };
  const auto join_rows = [&] {
    if (columns == 1 && rows > 1 && rows_adjoin(&sums)) {
      for (Grid* grid : grids) grid->column = grid->row;
    }
    if (std::ranges::all_of(grids, rows_adjoin)) columns *= std::exchange(rows, 1);
  };
  join_rows();
  if (rows == 1) {
    for (Grid* grid : grids) grid->row = grid->batch;
  }
  if (std::ranges::all_of(grids, [&](const Grid* grid) { return grid->batch == rows * grid->row; }))
    rows *= std::exchange(batches, 1);
  join_rows();

  const auto repeats_or_adjoins = [&](const Grid* grid) {
    return grid->row == 0 || rows_adjoin(grid);
  };
  if (batches > 1 || rows < 4 * kRowsJoined || columns > kLongestShortRow ||
      !std::ranges::all_of(grids, repeats_or_adjoins))
    return kernels.finish(epilogue, sums, extents);

  // A term that every row shares, such as a bias, is written out for several of them.
  alignas(kMaxVectorBytes) char copies[2][kRowsJoined * kLongestShortRow * sizeof(double)];
  for (int index = 0; index < 2; ++index) {
    Term& term = epilogue.terms[index];
    if (rows_adjoin(&term.grid)) continue;
    const std::int64_t bytes = term.narrow ? 2 : sums.column;
    copy_elements({copies[index], 0, columns * bytes, bytes}, term.grid, {1, kRowsJoined, columns},
                  bytes);
    term.grid = {copies[index], 0, 0, bytes};
  }
  for (Grid* grid : grids) grid->row *= kRowsJoined;
  kernels.finish(epilogue, sums, {1, rows / kRowsJoined, kRowsJoined * columns});
  for (Grid* grid : grids) grid->data += rows / kRowsJoined * grid->row;
  kernels.finish(epilogue, sums, {1, 1, rows % kRowsJoined * columns});
}

}  // namespace batchmm::cpu
