#include "cpu/rules/context.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/buffers.hpp"
#include "cpu/lane_form.hpp"

namespace batchmm::cpu {
namespace {

// Starting and joining a team takes about 1.5 microseconds, so each thread should have 2 of work.
constexpr double kLeastCyclesPerThread = 8'000;
// One core's share of the bandwidth beyond its L1.
constexpr double kBytesPerCycle = 32;

// Budgets stop growing here, so that the scratch keeps its limit on any machine.
constexpr std::int64_t kMaxL2Bytes = 4 << 20;

std::int64_t useful_threads(const Context& context) {
  const WordFormat& format = context.format;
  const auto [batches, m, n, k] =
      std::array<double, 4>{static_cast<double>(context.batches), static_cast<double>(context.m),
                            static_cast<double>(context.n), static_cast<double>(context.k)};
  const double two_pipes = 2.0 * format.lanes * (format.dot ? 2 : 1);
  const double arithmetic = m * std::max<double>(n, format.lanes / 2.0) * k / two_pipes;
  const double memory =
      ((m + n) * k * format.element_bytes + m * n * format.word_bytes) / kBytesPerCycle;
  const double threads = batches * std::max(arithmetic, memory) / kLeastCyclesPerThread;
  return static_cast<std::int64_t>(std::clamp<double>(threads, 1, context.machine.threads));
}

// Widening or pairing B in registers takes a few percent of each tile; past this many rows, packing
// it once takes less.
constexpr std::int64_t kMaxWideningRows = 36;
constexpr std::int64_t kMaxPairingRows = 96;

// Lines that are far apart compete for the sets of a cache and for its TLB, so what counts is the
// stretch of memory that a chunk spans.
bool chunk_stays_in_cache(const Context& context, Operand operand, std::int64_t lines) {
  const std::int64_t step = std::max(lines, std::abs(context.product.inner_k().stride[operand]));
  return step * context.format.element_bytes <= context.block_budget() / context.chunk_depth();
}

}  // namespace

Context::Context(const Canonical& product, const Machine& machine, const WordFormat& format)
    : product(product),
      machine(machine),
      format(format),
      batches(std::max<std::int64_t>(product.batches, 1)),
      m(std::max<std::int64_t>(product.m.extent, 1)),
      n(std::max<std::int64_t>(product.n.extent, 1)),
      k(product.depth),
      a(product, kA),
      b(product, kB),
      threads(useful_threads(*this)) {}

std::int64_t Context::word_bytes(Operand operand) const {
  // Capped far above any cache, so that the product cannot overflow.
  constexpr std::int64_t kCap = std::int64_t{1} << 28;
  const std::int64_t lines = operand == kA ? m : round_up(n, format.lanes);
  return std::min(lines, kCap) * std::clamp<std::int64_t>(format.words(k), 1, kCap) *
         format.word_bytes;
}

std::int64_t Context::chunk_depth() const { return std::clamp<std::int64_t>(k, 1, kSumBlock); }

std::int64_t Context::chunk_line_bytes() const {
  return format.words(chunk_depth()) * format.word_bytes;
}

std::int64_t Context::resident_budget() const {
  return std::min(machine.l2_bytes, kMaxL2Bytes) / 2;
}

std::int64_t Context::block_budget() const { return resident_budget() / 2; }

Feed Context::a_feed() const {
  // Each step of a transposed A is another cache line, which the next few tiles read again.
  const bool stays = a.along_k || chunk_stays_in_cache(*this, kA, 1);
  return format.is_words(a.along_k) && stays ? Feed::in_place : Feed::packed;
}

Feed Context::b_feed() const {
  // Packing has less to do for each square than a tile, which shows when the squares are mostly
  // empty.
  const bool short_columns = k <= 8 && k < format.lanes;
  if (b.along_k) return m <= streaming_rows() && !short_columns ? Feed::transposed : Feed::packed;
  if (!b_stays_in_cache()) return m <= streaming_rows() ? Feed::streamed : Feed::packed;
  if (format.is_words(false)) return uncopied_b_feed();
  if (format.dot) return m <= kMaxPairingRows ? uncopied_b_feed() : Feed::packed;
  // With 16 registers a full tile has none to spare for widening.
  const std::int64_t most_rows = kMaxWideningRows / (format.unit.registers < 32 ? 3 : 1);
  const bool folds = folding_pays() && m >= 8 * format.vectors(n);
  return m > most_rows || folds ? Feed::packed : Feed::streamed;
}

Feed Context::uncopied_b_feed() const {
  if (b.along_k) return Feed::transposed;
  // Word tiles are quicker to start, and wider. That suits a B that is small, one that is reread,
  // and one with more than two vectors in a row; any other is better streamed.
  constexpr std::int64_t kFew = 8;  // Sums that hide their latency, or steps too few to show it.
  const bool enough_sums = m * format.vectors(n) >= kFew || format.words(k) <= kFew;
  const bool small = word_bytes(kB) <= machine.l1_bytes / 2 && enough_sums;
  const bool reread = m > streaming_rows() * (k <= 16 ? 2 : 1);
  const bool wide = format.vectors(n) > 2;
  if (!b_stays_in_cache() || (!reread && !small && !wide)) return Feed::streamed;
  return format.is_words(false) ? Feed::in_place : format.dot ? Feed::paired : Feed::streamed;
}

bool Context::b_stays_in_cache() const { return !b.along_k && chunk_stays_in_cache(*this, kB, n); }

std::int64_t Context::streaming_rows() const {
  if (b.along_k) return max_transposing_rows(format.unit);
  return max_tile_rows(format.unit, n <= format.lanes ? 1 : 2);
}

bool Context::has_forward_strides() const {
  for (const Axis* axis : {&product.inner_batch(), &product.m, &product.n, &product.inner_k()}) {
    if (axis->stride[kA] < 0 || axis->stride[kB] < 0) return false;
  }
  return product.k.size() == 1;
}

bool Context::could_take_lanes() const {
  return k > 0 && m <= kMaxLaneSquares && n <= kMaxLaneSquares && m * n <= kMaxLaneSums &&
         has_forward_strides();
}

bool Context::stacking_pays() const {
  return n <= format.lanes && m <= max_stacked_rows(format.unit) && m < format.chains() - 1;
}

bool Context::folding_pays() const {
  // Each sum is unfolded once, at the end.
  return n > format.lanes && format.fold(n) > 1 && m >= 4 && format.words(k) >= 4;
}

Objection Context::too_big_to_keep(Operand operand) const {
  // Padding, a gathered copy and the partial sums share the scratch with it.
  constexpr std::int64_t kLimit = kMaxScratchBytes / 8;
  const std::int64_t lines = operand == kA ? m : n;
  const std::int64_t padded =
      std::min(round_up(lines, kCacheLine / format.word_bytes), kLimit) *
      std::min(round_up(std::max<std::int64_t>(format.words(k), 1) * format.word_bytes, kCacheLine),
               kLimit);
  if (padded <= kLimit) return std::nullopt;
  return because(operand == kA ? "A, {}x{}, does not fit in {} bytes of scratch"
                               : "B, {}x{}, does not fit in {} bytes of scratch",
                 operand == kA ? m : k, operand == kA ? k : n, kLimit);
}

}  // namespace batchmm::cpu
