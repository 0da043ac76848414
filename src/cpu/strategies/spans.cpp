// The nests that deal out spans of K. Work goes in rounds, so that scratch does not grow with K:
// threads sum a bounded number of spans each, then the calling thread adds those sums in order.
#include <algorithm>
#include <cstring>

#include "cpu/strategies/block_product.hpp"
#include "cpu/strategies/lanes.hpp"
#include "cpu/strategies/nests.hpp"

namespace batchmm::cpu {
namespace {

// A unit is one span of one matrix.
struct Span {
  Task task;
  std::int64_t k;
};

class SpanRounds {
 public:
  explicit SpanRounds(const Job& job)
      : job_(job), buffers_(job.plan.buffers), spans_(ceil_div(job.plan.product.depth, kSumSpan)) {}

  /// `sum_units(units, scratch)` leaves the sums of each unit at slot(scratch, its index in units).
  template <class SumUnits>
  void run(const SumUnits& sum_units) const {
    const std::int64_t threads = job_.parts;
    const std::int64_t units = job_.plan.product.batches * spans_;
    const std::int64_t round = threads * buffers_.spans_per_round;
    for (std::int64_t first = 0; first < units; first += round) {
      const auto share = [&](std::int64_t part) {
        const Range range = even_share(std::min(round, units - first), threads, part);
        return Range{first + range.begin, first + range.end};
      };
      job_.in_parallel([&](int part, char* scratch) { sum_units(share(part), scratch); });
      const FloatMode mode(job_.plan.product.dtype());
      for (std::int64_t part = 0; part < threads; ++part) add_up(share(part), job_.scratch(part));
    }
  }

  [[nodiscard]] Span span(std::int64_t unit) const {
    const Canonical& product = job_.plan.product;
    return {job_.task(unit / spans_, 0, 0, {1, product.m.extent, product.n.extent}),
            unit % spans_ * kSumSpan};
  }

  [[nodiscard]] char* slot(char* scratch, std::int64_t index) const {
    return scratch + buffers_.span_sums_at + index * buffers_.sums;
  }

 private:
  void add_up(const Range& units, char* scratch) const {
    char* total = job_.scratch(0) + buffers_.total_sums_at;
    const std::int64_t sum_bytes = job_.plan.format.word_bytes;
    for (std::int64_t unit = units.begin; unit < units.end;) {
      const std::int64_t done = unit % spans_;
      const std::int64_t count = std::min(spans_ - done, units.end - unit);
      if (done == 0) std::memset(total, 0, buffers_.sums);
      job_.kernels.accumulate(total, slot(scratch, unit - units.begin), buffers_.sums, count,
                              buffers_.sums / sum_bytes);
      if (done + count == spans_)
        job_.finish(span(unit).task, {total, 0, buffers_.sums_row, sum_bytes});
      unit += count;
    }
  }

  const Job& job_;
  const Buffers& buffers_;
  std::int64_t spans_;
};

}  // namespace

void run_spans(const Job& job) {
  const SpanRounds rounds(job);
  rounds.run([&](const Range& units, char* scratch) {
    BlockProduct product(job, scratch);
    for (std::int64_t unit = units.begin; unit < units.end; ++unit) {
      const bool last = unit + 1 == units.end;
      const Span span = rounds.span(unit);
      const Span next = last ? span : rounds.span(unit + 1);
      char* sums = rounds.slot(scratch, unit - units.begin);
      std::memset(sums, 0, job.plan.buffers.sums);  // For the padding, which tiles do not write.
      product.sum_span(span.task, span.k, sums,
                       product.chunk_at(last ? nullptr : &next.task, next.k));
    }
  });
}

void run_span_lanes(const Job& job) {
  const SpanRounds rounds(job);
  rounds.run([&](const Range& units, char* scratch) {
    for (std::int64_t unit = units.begin; unit < units.end; ++unit) {
      const auto [task, k] = rounds.span(unit);
      Product product{
          job.grid(task, kA),
          job.grid(task, kB),
          {job.dense_sums(rounds.slot(scratch, unit - units.begin), task.extents), false},
          task.extents,
          std::min(kSumSpan, job.plan.product.depth - k)};
      product.a.data += k * product.a.column;
      product.b.data += k * product.b.row;
      sum_with_blocks_in_lanes(job, product, scratch + job.plan.buffers.block_sums_at);
    }
  });
}

}  // namespace batchmm::cpu
