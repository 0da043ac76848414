// The nests that deal out spans of K. Work goes in rounds, so that scratch does not grow with K:
// threads sum a bounded number of spans each, and finish the matrices whose spans are all theirs.
// Then the calling thread adds up the others in order.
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

  /// `sum_units(units, scratch)` leaves the sums of each unit at slot(scratch, its index in units),
  /// which starts as zeros.
  template <class SumUnits>
  void run(const SumUnits& sum_units) const {
    const std::int64_t threads = job_.parts;
    const std::int64_t units = job_.plan.product.batches * spans_;
    const std::int64_t round = ceil_div(units, ceil_div(units, threads * buffers_.spans_per_round));
    for (std::int64_t first = 0; first < units; first += round) {
      const auto share = [&](std::int64_t part) {
        return share_of({first, std::min(first + round, units)}, part);
      };
      job_.in_parallel([&](int part, char* scratch) {
        const Range own = share(part);
        std::memset(slot(scratch, 0), 0, own.size() * buffers_.sums);
        sum_units(own, scratch);
        add_up(own, scratch, /*whole_matrices=*/true);
      });
      job_.in_float_mode([&] {
        for (std::int64_t part = 0; part < threads; ++part)
          add_up(share(part), job_.scratch(part), /*whole_matrices=*/false);
      });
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
  [[nodiscard]] Range share_of(const Range& units, std::int64_t part) const {
    const Range share = even_share(units.size(), job_.parts, part);
    return {units.begin + share.begin, units.begin + share.end};
  }

  // Adds up either the matrices that lie wholly within `units`, or the parts of the others.
  void add_up(const Range& units, char* scratch, bool whole_matrices) const {
    const std::int64_t sum_bytes = job_.plan.format.word_bytes;
    for (std::int64_t unit = units.begin, count = 0; unit < units.end; unit += count) {
      const std::int64_t done = unit % spans_;
      count = std::min(spans_ - done, units.end - unit);
      if ((count == spans_) != whole_matrices) continue;
      char* first = slot(scratch, unit - units.begin);
      char* total = whole_matrices ? first : job_.scratch(0) + buffers_.total_sums_at;
      const std::int64_t taken = done == 0 ? 1 : 0;
      if (done == 0 && !whole_matrices) std::memcpy(total, first, buffers_.sums);
      job_.kernels.accumulate(total, first + taken * buffers_.sums, buffers_.sums, count - taken,
                              buffers_.sums / sum_bytes);
      if (done + count == spans_)
        job_.finish(span(unit).task, {total, 0, buffers_.sums_row, sum_bytes});
    }
  }

  const Job& job_;
  const Buffers& buffers_;
  std::int64_t spans_;
};

// Collects blocks of K, all of one depth, until each lane has one. Their sums are added to their
// spans' in the order in which they came.
class BlockQueue {
 public:
  BlockQueue(const Job& job, char* scratch, std::int64_t depth)
      : job_(job),
        k_step_{job.step(job.plan.product.inner_k(), kA), job.step(job.plan.product.inner_k(), kB)},
        group_(job, scratch, depth,
               {job.plan.format.lanes * kSumBlock * k_step_[kA],
                job.plan.format.lanes * kSumBlock * k_step_[kB]}),
        block_sums_(scratch + job.plan.buffers.block_sums_at) {}

  void push(const Task& task, std::int64_t k, char* span_sums) {
    for (const Operand operand : {kA, kB}) {
      const char* first = task.origin[operand] + k * k_step_[operand];
      if (lanes_ == 0) sources_[operand] = {first, {}};
      sources_[operand].offsets[lanes_] = first - sources_[operand].data;
    }
    span_sums_[lanes_] = span_sums;
    if (++lanes_ == job_.plan.format.lanes) flush();
  }

  void flush() {
    if (lanes_ == 0) return;
    const std::int64_t bytes = job_.plan.buffers.sums;
    group_.multiply(sources_, lanes_, {{block_sums_, bytes, 0, 0}, false});
    for (std::int64_t first = 0, end = 0; first < lanes_; first = end) {
      while (end < lanes_ && span_sums_[end] == span_sums_[first]) ++end;
      job_.kernels.accumulate(span_sums_[first], block_sums_ + first * bytes, bytes, end - first,
                              bytes / job_.plan.format.word_bytes);
    }
    lanes_ = 0;
  }

 private:
  const Job& job_;
  std::array<std::int64_t, 2> k_step_;
  LaneGroup group_;
  char* block_sums_;
  LaneSource sources_[2];
  std::array<char*, kMaxVectorBytes / 4> span_sums_;
  std::int64_t lanes_ = 0;
};

}  // namespace

// The blocks of a span are independent products, so tiles take them as a batch.
void run_spans(const Job& job) {
  const SpanRounds rounds(job);
  const Buffers& buffers = job.plan.buffers;
  const std::int64_t most_blocks = job.plan.tiling.batch_block;
  rounds.run([&](const Range& units, char* scratch) {
    BlockProduct product(job, scratch);
    char* block_sums = scratch + buffers.group_sums_at;
    // They are added whole, with the padding that tiles do not write.
    std::memset(block_sums, 0, most_blocks * buffers.sums);
    for (std::int64_t unit = units.begin; unit < units.end; ++unit) {
      const bool last = unit + 1 == units.end;
      Span span = rounds.span(unit);
      Task& task = span.task;
      std::int64_t k = span.k;
      const Span next = rounds.span(last ? unit : unit + 1);
      const Chunk next_span{last ? nullptr : &next.task, next.k};
      const std::int64_t end = std::min(k + kSumSpan, job.plan.product.depth);
      while (k < end) {
        const Chunk chunk{&task, k};
        const std::int64_t depth = std::min(kSumBlock, end - k);
        const std::int64_t blocks = task.extents.batches = std::min(most_blocks, (end - k) / depth);
        k += blocks * depth;
        product.sum_chunk(chunk, depth, block_sums, k < end ? Chunk{&task, k} : next_span);
        job.kernels.accumulate(rounds.slot(scratch, unit - units.begin), block_sums, buffers.sums,
                               blocks, buffers.sums / job.plan.format.word_bytes);
      }
    }
  });
}

void run_span_lanes(const Job& job) {
  const SpanRounds rounds(job);
  const std::int64_t depth = job.plan.product.depth;
  const std::int64_t whole_blocks_end = round_down(depth, kSumBlock);
  rounds.run([&](const Range& units, char* scratch) {
    // The short blocks that end each matrix come last, and have lanes of their own.
    for (const Range& part : {Range{0, whole_blocks_end}, Range{whole_blocks_end, depth}}) {
      if (part.size() == 0) continue;
      BlockQueue blocks(job, scratch, std::min(part.size(), kSumBlock));
      for (std::int64_t unit = units.begin; unit < units.end; ++unit) {
        const auto [task, first] = rounds.span(unit);
        const std::int64_t end = std::min(first + kSumSpan, part.end);
        for (std::int64_t k = std::max(first, part.begin); k < end; k += kSumBlock)
          blocks.push(task, k, rounds.slot(scratch, unit - units.begin));
      }
      blocks.flush();
    }
  });
}

}  // namespace batchmm::cpu
