// The cycles of batchmm's own kernels. The rates and the counts of instructions are fitted to an
// H100's times, as docs/cuda.md describes, so a count stands for its stalls too.
#include "cuda/rules/costs.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/rules/rates.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

// A launch, and then a block describes its first items and waits for one.
constexpr double kStartCycles = 12000;
constexpr double kMemoryLatency = 1300;
// In the fit, an operand that is read again from L2 costs as much as one from memory.
constexpr double kMemoryEfficiency = 0.85;
constexpr double kPortBytes = 28;         // What one multiprocessor moves in a cycle.
constexpr double kSharedBytes = 128;      // Likewise, in its shared memory.
constexpr double kIssueRate = 3.7;        // Warps' instructions in a cycle, of at most four.
constexpr double kDependentCycles = 2.8;  // From one instruction of a warp to its next.
constexpr double kSectorBytes = 32;
constexpr double kWarps = double{kThreads} / kWarp;

// The bytes that move for each that is used, in lines of `length` along `inner`.
double waste(const Canonical& product, Operand operand, const Axis& inner, const Axis& outer,
             std::int64_t length) {
  const auto size = static_cast<double>(element_bytes(product, operand));
  if (!is_contiguous(inner, operand))
    return std::clamp(std::abs(1.0 * inner.stride[operand]), 1.0, kSectorBytes / size);
  length = std::min(length, inner.extent);
  if (outer.extent == 1 || outer.stride[operand] == length) return 1;
  // A line that ends within a sector wastes the rest. Memory is slower for short runs anyway.
  const bool has_whole_sectors =
      std::fmod((length | outer.stride[operand]) * size, kSectorBytes) == 0;
  return 1 + kSectorBytes / (length * size) / (has_whole_sectors ? 2 : 1);
}

/// The work of one item, added up phase by phase.
class Tally {
 public:
  Tally(const Context& context, const Tiling& tiling, const Geometry& geometry)
      : context_(context), product_(context.product), tiling_(tiling), geometry_(geometry) {
    if (tiling.has_steps()) {
      add_steps();
    } else if (tiling.kernel == Kernel::merged) {
      add_merged();
    } else {
      add_elementwise();
    }
  }

  [[nodiscard]] double cycles() const {
    const Gpu& gpu = context_.gpu;
    const auto items = static_cast<double>(geometry_.items);
    const double moved = bytes_[kA] + bytes_[kB] + bytes_[kC];
    const double on_one = ceil_div(geometry_.items, gpu.multiprocessors);
    const double rate = kMemoryEfficiency * gpu.bytes_per_cycle;
    return kStartCycles + overlapped({std::max(items * moved / rate, on_one * moved / kPortBytes),
                                      on_one * std::max(issued_ / kIssueRate, shared_cycles_),
                                      ceil_div(geometry_.items, geometry_.blocks(gpu)) * latency_});
  }

 private:
  /// `times` over, `threads` each run `instructions`, a block's worth at a time.
  void run(double times, double threads, double instructions) {
    const double warps = std::ceil(threads / kWarp);
    issued_ += times * warps * instructions;
    latency_ += times * std::ceil(warps / kWarps) * instructions * kDependentCycles;
  }

  [[nodiscard]] double outputs() const {
    return 1.0 * tiling_.matrices * tiling_.rows * tiling_.columns;
  }
  [[nodiscard]] double terms() const {
    return (product_.arithmetic.has_addend ? 1 : 0) + (product_.arithmetic.has_bias ? 1 : 0);
  }
  [[nodiscard]] double unit_threads() const {
    return 1.0 * tiling_.matrices * tiling_.slices * geometry_.row_units * geometry_.column_units *
           geometry_.unit.lanes;
  }

  void count_output_bytes(double factor) {
    const bool is_split = tiling_.splits > 1;
    bytes_[kC] =
        outputs() * factor *
        (is_split ? size_of(sum_dtype(product_))
                  : element_bytes(product_, kC) * (product_.arithmetic.has_addend ? 2 : 1));
  }

  /// Returns the number of runs.
  double add_output(double per_run) {
    const std::int64_t length = run_length(product_, tiling_.kernel);
    const bool by_vectors = writes_vectors(product_, tiling_, nullptr);
    const double runs =
        by_vectors ? outputs() / length
                   : 1.0 * tiling_.matrices * ceil_div(tiling_.rows, length) * tiling_.columns;
    run(1, runs, per_run + 40 * terms() + (by_vectors ? 40 : 16 + 25 * length));
    count_output_bytes(waste(product_, kC, product_.n, product_.m, tiling_.columns));
    return runs;
  }

  void add_elementwise() {
    const bool multiplies = tiling_.source == Source::product;
    run(1, kThreads, 60);
    const double runs = add_output(multiplies ? 120 : 0);
    latency_ += multiplies ? std::ceil(runs / kThreads) * kMemoryLatency / 2 : 0;
    for (const Operand operand : {kA, kB}) {
      if (multiplies) {
        bytes_.at(operand) =
            tiling_.matrices * tiling_.width(operand) * element_bytes(product_, kB);
      }
    }
    if (tiling_.source == Source::stored) bytes_[kA] = outputs() * element_bytes(product_, kA);
  }

  void add_merged() {
    // The most words that the first warp's units want from one bank, when each reads its first.
    const auto conflicts_in = [&](Operand operand, std::int64_t size) {
      std::array<std::int64_t, kWarp> words{};
      for (std::int64_t lane = 0; lane < kWarp; ++lane) {
        const std::int64_t line = lane / geometry_.column_units;
        words.at(lane) =
            (lane % geometry_.column_units * geometry_.unit.columns * product_.n.stride[operand] +
             line % geometry_.row_units * product_.m.stride[operand] +
             line / geometry_.row_units *
                 (tiling_.matrices > 1 ? product_.inner_batch().stride[operand] : 0)) *
            size / 4;
      }
      std::ranges::sort(words);
      std::array<int, kWarp> banks{};
      std::for_each(words.begin(), std::unique(words.begin(), words.end()),
                    [&](std::int64_t word) { ++banks.at(word % kWarp); });
      return std::ranges::max(banks);
    };
    const std::int64_t size = element_bytes(product_, kB);
    const double unit_warps = unit_threads() / kWarp;
    run(1, kThreads, 160);
    for (const Operand operand : {kA, kB}) {
      bytes_.at(operand) = geometry_.slots.at(operand).filled_bytes;
      run(1, bytes_.at(operand) / kVectorBytes, 35);
      shared_cycles_ += bytes_.at(operand) / kSharedBytes +
                        unit_warps * 4 * tiling_.chunk * conflicts_in(operand, size);
    }
    const double multiply = 4 * geometry_.unit.columns * 128 / scalar_rate(context_);
    run(1, unit_threads(),
        160 + 120 * terms() + tiling_.chunk * (multiply + (size == 2 ? 33 : 26)));
    run(1, outputs() / geometry_.unit.columns, 40);
    shared_cycles_ += outputs() / kWarp * (1 + conflicts_in(kC, size_of(sum_dtype(product_))));
    latency_ += kMemoryLatency;
    count_output_bytes(1);
  }

  /// Returns the cycles that its warps take, while the others feed the other operand.
  double add_feed(Operand operand, double steps) {
    const Geometry::Slots& slots = geometry_.slots.at(operand);
    const Pieces pieces(product_, tiling_, operand, nullptr);
    const Axis& across = product_.free_axis(operand);
    const Axis& k = product_.inner_k();
    if (tiling_.resident == operand) {
      const std::int64_t tiles = operand == kA ? geometry_.column_tiles : geometry_.row_tiles;
      const bool is_shared = product_.inner_batch().stride[operand] == 0 &&
                             geometry_.row_tiles * geometry_.column_tiles == tiles;
      const double uses = std::min(1.0 * tiles * (is_shared ? geometry_.groups : 1),
                                   1.0 * geometry_.items / geometry_.blocks(context_.gpu));
      latency_ += kMemoryLatency / uses;
      steps /= uses;
    }
    const double lines = slots.matrices * slots.lines;
    const double warps = tiling_.resident ? kWarps
                         : operand == kA  ? geometry_.a_warps
                                          : kWarps - geometry_.a_warps;
    const Crew crew(ceil_div(slots.filled_bytes, pieces.bytes), slots.lines, 0,
                    static_cast<int>(warps) * kWarp);
    const double walks = (crew.line_step > 0 ? slots.matrices : 1) *
                         ceil_div(ceil_div(slots.filled_bytes, pieces.bytes), crew.places.divisor);
    const double length =
        ceil_div(crew.line_step > 0 ? slots.lines : slots.matrices, crew.step.divisor);
    const double instructions = 190 + walks * (78 + length * (pieces.realigns ? 89 : 16));
    issued_ += steps * warps * instructions;
    double latency = steps * instructions * kDependentCycles;
    if (pieces.realigns || pieces.bytes == 2)
      latency += steps * walks * std::ceil(length / (pieces.realigns ? 4 : 8)) * kMemoryLatency;
    shared_cycles_ += steps * lines * slots.filled_bytes / kSharedBytes * (pieces.realigns ? 3 : 1);
    const double wasted = slots.along_k
                              ? waste(product_, operand, k, across, tiling_.chunk)
                              : waste(product_, operand, across, k, tiling_.width(operand));
    const double depth = 1.0 * k.extent / geometry_.chunks;
    bytes_.at(operand) = steps * slots.matrices * tiling_.width(operand) * depth *
                         element_bytes(product_, operand) * wasted;
    return latency;
  }

  void add_steps() {
    const UnitShape& unit = geometry_.unit;
    const double steps = ceil_div(geometry_.steps, tiling_.splits);
    const double rounds = ceil_div(tiling_.chunk / unit.depth, tiling_.slices);
    const double volume = unit.rows * unit.columns * unit.depth;
    const double edge = unit.rows + unit.columns;
    const bool widens = element_bytes(product_, kB) == 2;
    // The instructions of one round, with slow arithmetic counted as the slots that it blocks.
    const double instructions =
        tiling_.uses_tensor_cores()
            ? 22 + edge / 8 + volume * kIssueRate / (0.72 * tensor_rate(context_.gpu))
            : 6.5 + edge * (widens ? 4.3 : 1.6) + volume * 128 / scalar_rate(context_);
    const double load_cycles = tiling_.uses_tensor_cores() ? edge / 4 : edge * (widens ? 2 : 3);

    run(steps, kThreads, 55);
    run(steps, unit_threads(), 76 + rounds * instructions);
    shared_cycles_ += steps * std::ceil(unit_threads() / kWarp) * rounds * load_cycles;
    const double a_latency = add_feed(kA, steps);
    const double b_latency = add_feed(kB, steps);
    latency_ += tiling_.resident ? a_latency + b_latency : std::max(a_latency, b_latency);
    latency_ = std::max(latency_, steps * kMemoryLatency / (kStages - 1));

    run(1, kThreads, 160);
    run(1, unit_threads(), 4.3 * unit.rows * unit.columns / unit.lanes);
    add_output(tiling_.slices == 1 ? 0 : 32.0 * tiling_.slices);
    shared_cycles_ +=
        2.0 * tiling_.slices * outputs() * size_of(sum_dtype(product_)) / kSharedBytes;
  }

  const Context& context_;
  const Canonical& product_;
  const Tiling& tiling_;
  const Geometry& geometry_;
  double issued_ = 0;  ///< Instructions, of all warps.
  double shared_cycles_ = 0;
  double latency_ = 0;  ///< For a block that had the multiprocessor to itself.
  std::array<double, 3> bytes_{};
};

}  // namespace

double estimate(const Context& context, const Tiling& tiling, const Geometry& geometry) {
  const double cycles = Tally(context, tiling, geometry).cycles();
  if (tiling.splits == 1) return cycles;
  const double sums = 1.0 * tiling.splits * output_elements(context.product);
  return cycles + kStartCycles +
         sums * size_of(sum_dtype(context.product)) / context.gpu.bytes_per_cycle;
}

}  // namespace batchmm::cuda
