#include "cpu/rules/context.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/buffers.hpp"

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
// it once takes less. With 16 registers a full tile has none to spare for it.
constexpr std::int64_t kMaxConvertingRows = 128;

// Tiles that read B in place prefetch one line a step, which covers the next B in good time only if
// eight tiles share it. Streaming tiles prefetch every line that they read.
constexpr std::int64_t kLeastRereadingRows = 48;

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
  // Transposing tiles take a partial vector of K through memory, as packing does, but at more cost.
  if (b.along_k && k < format.vector_depth()) return Feed::packed;
  if (m <= streaming_rows()) return uncopied_b_feed();
  const bool converts = !format.is_words(false);
  if (!b_stays_in_cache() || (converts && (m > kMaxConvertingRows || format.unit.registers < 32)))
    return Feed::packed;
  return uncopied_b_feed();
}

Feed Context::uncopied_b_feed() const {
  if (b.along_k) return Feed::transposed;
  const bool reread_or_small = m >= kLeastRereadingRows || word_bytes(kB) <= machine.l1_bytes / 4;
  return format.is_words(false) && b_stays_in_cache() && reread_or_small ? Feed::in_place
                                                                         : Feed::streamed;
}

bool Context::b_stays_in_cache() const { return !b.along_k && chunk_stays_in_cache(*this, kB, n); }

std::int64_t Context::streaming_rows() const {
  if (b.along_k) return max_transposing_rows(format.unit);
  return max_tile_rows(format.unit, n <= format.lanes ? 1 : 2);
}

bool Context::has_lane_dots() const {
  const Axis& depth = product.inner_k();
  return m <= kMaxDotSide && n <= kMaxDotSide && product.k.size() == 1 && k > 1 &&
         depth.stride[kA] == 1 && depth.stride[kB] == 1;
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
