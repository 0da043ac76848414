#include "cuda/params_of.hpp"

#include <algorithm>

#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

static_assert(kMaxOuterLoops >= kMaxRank - 2);

Loop loop_of(const Canonical& product, const Axis& axis) {
  Loop loop{axis.extent, {}};
  for (int operand = 0; operand < kOperandCount; ++operand)
    loop.stride[operand] = axis.stride[operand] * element_bytes(product, Operand(operand));
  return loop;
}

void set_loops(Params& p, const Canonical& product) {
  p.group = loop_of(product, product.inner_batch());
  p.m = loop_of(product, product.m);
  p.n = loop_of(product, product.n);
  p.k = loop_of(product, product.inner_k());
  p.batch_loops = product.batch.size() - 1;
  p.summed_loops = product.k.size() - 1;
  for (int i = 0; i < p.batch_loops; ++i) p.outer[i] = loop_of(product, product.batch[i]);
  for (int i = 0; i < p.summed_loops; ++i)
    p.outer[p.batch_loops + i] = loop_of(product, product.k[i]);
}

std::int64_t step_of(const Crew& crew, std::int64_t line_stride, std::int64_t matrix_stride) {
  return crew.line_step * line_stride + crew.matrix_step * matrix_stride;
}

void set_feed(Params& p, const Canonical& product, const Tiling& tiling,
              const Geometry::Slots& slots, Operand operand) {
  Feed& feed = p.feed[operand];
  feed.at = static_cast<int>(slots.at);
  if (!tiling.has_steps()) return;
  const Pieces pieces(product, tiling, operand, p.data[operand]);
  const Loop& across = operand == kA ? p.m : p.n;
  feed.slot_bytes = static_cast<int>(slots.slot_bytes);
  feed.matrix_bytes = static_cast<int>(p.group.stride[operand] == 0 ? 0 : slots.matrix_bytes);
  feed.line_bytes = static_cast<int>(slots.line_bytes);
  feed.along_k = slots.along_k;
  feed.resident = tiling.resident == operand;
  feed.realigns = pieces.realigns;
  feed.piece_bytes = static_cast<int>(pieces.bytes);
  feed.pieces = static_cast<int>(ceil_div(slots.filled_bytes, pieces.bytes));
  feed.threads = feed.resident ? kThreads : operand == kA ? p.a_threads : kThreads - p.a_threads;
  feed.crew = Crew(feed.pieces, slots.lines, operand == kB && !feed.resident ? p.a_threads : 0,
                   feed.threads);
  feed.piece_stride =
      pieces.contiguous ? pieces.bytes : (slots.along_k ? p.k : across).stride[operand];
  feed.line_stride = (slots.along_k ? across : p.k).stride[operand];
  feed.chunk_stride = p.chunks > 1 ? p.chunk * p.k.stride[operand] : 0;
  feed.step = step_of(feed.crew, feed.line_stride, p.group.stride[operand]);
  feed.slot_step = static_cast<int>(step_of(feed.crew, feed.line_bytes, feed.matrix_bytes));

  feed.begin = p.data[operand];
  feed.end = feed.begin + element_bytes(product, operand);
  const auto reach = [&](const Loop& loop) {
    const std::int64_t bytes = (loop.extent - 1) * loop.stride[operand];
    (bytes < 0 ? feed.begin : feed.end) += bytes;
  };
  for (const Loop& loop : {p.group, across, p.k}) reach(loop);
  std::for_each_n(p.outer, p.batch_loops + p.summed_loops, reach);
}

Output output_of(const Params& p, const Canonical& product, const Tiling& tiling) {
  const Arithmetic& arithmetic = product.arithmetic;
  const std::int64_t length = run_length(product, tiling.kernel);
  const bool by_vectors = writes_vectors(product, tiling, p.data[kC]);
  const std::int64_t lines = ceil_div(tiling.rows, by_vectors ? 1 : length);
  const Crew crew(tiling.columns / (by_vectors ? length : 1), lines);
  Output output{.alpha = arithmetic.alpha,
                .beta = arithmetic.beta,
                .alpha_f32 = static_cast<float>(arithmetic.alpha),
                .beta_f32 = static_cast<float>(arithmetic.beta),
                .has_addend = arithmetic.has_addend,
                .has_bias = arithmetic.has_bias,
                .is_plain = !arithmetic.has_addend && !arithmetic.has_bias && tiling.slices == 1,
                .is_wide = {},
                .by_vectors = by_vectors,
                .run_rows = static_cast<int>(lines),
                .crew = crew,
                .step = step_of(crew, p.m.stride[kC], p.group.stride[kC])};
  for (const Operand operand : {kC, kAddend, kBias})
    output.is_wide[operand] = arithmetic.dtype[operand] == sum_dtype(product);
  return output;
}

}  // namespace

Params params_of(const Canonical& product, const Tiling& tiling, const Geometry& geometry,
                 const Addresses& data) {
  Params p{};
  std::ranges::copy(data, p.data);
  set_loops(p, product);
  p.matrices = static_cast<int>(tiling.matrices);
  p.rows = static_cast<int>(tiling.rows);
  p.columns = static_cast<int>(tiling.columns);
  p.chunk = static_cast<int>(tiling.chunk);
  p.last_chunk = static_cast<int>(tiling.has_steps() ? (p.k.extent - 1) % tiling.chunk + 1 : 0);
  p.groups = geometry.groups;
  p.row_tiles = geometry.row_tiles;
  p.column_tiles = geometry.column_tiles;
  // Consecutive items then share the resident operand.
  p.window = tiling.resident == kB ? geometry.row_tiles : 1;
  p.chunks = static_cast<int>(geometry.chunks);
  p.steps = static_cast<int>(geometry.steps);
  p.splits = tiling.splits;
  p.split_stride = tiling.splits > 1 ? output_elements(product) * element_bytes(product, kC) : 0;
  p.items = geometry.items;
  p.a_threads = static_cast<int>(geometry.a_warps * kWarp);
  p.source = tiling.source;
  for (const Operand operand : {kA, kB})
    set_feed(p, product, tiling, geometry.slots.at(operand), operand);
  p.units = {Divider(geometry.column_units), Divider(geometry.row_units), Divider(tiling.slices)};
  p.staging = {static_cast<int>(geometry.staging_at), static_cast<int>(geometry.staged_slice),
               static_cast<int>(geometry.staged_matrix), static_cast<int>(geometry.staged_row)};
  p.output = output_of(p, product, tiling);
  return p;
}

}  // namespace batchmm::cuda
