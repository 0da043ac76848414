#include "cpu/strategies/lanes.hpp"

#include <algorithm>
#include <cstring>

namespace batchmm::cpu {
namespace {

// Runs `dots` for any number of lanes, a vector at a time, each fetching for the one after it.
void run_in_vectors(const Job& job, LaneDots dots) {
  const std::int64_t lanes = job.plan.format.lanes;
  dots.a_ahead = lanes * dots.a.batch;
  dots.b_ahead = lanes * dots.b.batch;
  for (std::int64_t left = dots.extents.batches;; left -= lanes) {
    dots.extents.batches = std::min(left, lanes);
    job.kernels.lane_dots(dots);
    if (left <= lanes) return;
    for (Grid* grid : {&dots.a, &dots.b, &dots.sums}) grid->data += lanes * grid->batch;
  }
}

// The dot products of one block of K, whose sums go to their place in `block_sums`.
LaneDots block_dots(const Product& product, std::int64_t block, char* block_sums) {
  const std::int64_t k = block * kSumBlock;
  LaneDots dots{product.a, product.b, product.extents, std::min(kSumBlock, product.depth - k),
                0,         0,         product.out.grid};
  dots.a.data += k * product.a.column;
  dots.b.data += k * product.b.row;
  dots.sums.data = block_sums + block * product.extents.batches * dots.sums.batch;
  return dots;
}

void add_blocks(const Job& job, const Product& product, const char* block_sums) {
  const Grid& sums = product.out.grid;
  const std::int64_t bytes = product.extents.batches * sums.batch;
  std::memset(sums.data, 0, bytes);
  job.kernels.accumulate(sums.data, block_sums, bytes, ceil_div(product.depth, kSumBlock),
                         bytes / sums.column);
}

}  // namespace

void sum_with_matrices_in_lanes(const Job& job, const Product& product, char* block_sums) {
  for (std::int64_t block = 0; block * kSumBlock < product.depth; ++block) {
    run_in_vectors(job, block_dots(product, block, block_sums));
  }
  add_blocks(job, product, block_sums);
}

void sum_with_blocks_in_lanes(const Job& job, const Product& product, char* block_sums) {
  const std::int64_t whole_blocks = product.depth / kSumBlock;
  if (whole_blocks > 0) {
    LaneDots dots = block_dots(product, 0, block_sums);
    dots.extents.batches = whole_blocks;
    dots.a.batch = dots.b.batch = kSumBlock * job.plan.format.element_bytes;
    run_in_vectors(job, dots);
  }
  if (product.depth % kSumBlock != 0)
    job.kernels.lane_dots(block_dots(product, whole_blocks, block_sums));
  add_blocks(job, product, block_sums);
}

}  // namespace batchmm::cpu
