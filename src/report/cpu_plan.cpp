#include "report/cpu_plan.hpp"

#include <array>

#include "cpu/kernels/dispatch.hpp"
#include "problem/fail.hpp"
#include "report/common.hpp"

namespace batchmm::report {
namespace {

using cpu::Nest;

std::string feed_name(const cpu::Tiling& tiling, Operand operand) {
  constexpr std::array kNames{"in_place", "paired", "streamed", "transposed", "packed", "resident"};
  return kNames.at(tiling.has_tiles() ? static_cast<std::size_t>(tiling.feed(operand)) : 0);
}

std::string nest_name(Nest nest) {
  constexpr std::array kNames{"epilogue", "outer", "merged",     "batch_lanes", "across_batch",
                              "blocks",   "spans", "span_lanes", "integers"};
  return kNames.at(static_cast<std::size_t>(nest));
}

std::string describe_feed(const cpu::Plan& plan, Operand operand) {
  constexpr std::array kTexts{
      "read in place",           "paired in registers",   "streamed through registers",
      "transposed in registers", "packed block by block", "packed once and kept"};
  return concat(operand == kA ? "A " : "B ",
                cpu::Storage(plan.product, operand).is_direct() ? "" : "gathered, then ",
                kTexts.at(static_cast<std::size_t>(plan.tiling.feed(operand))));
}

std::string describe_kernel(const cpu::Plan& plan) {
  const cpu::Tiling& tiling = plan.tiling;
  switch (tiling.nest) {
    case Nest::epilogue: return "the epilogue alone";
    case Nest::outer: return "each row of C is a multiple of B's row";
    case Nest::merged:
      return tiling.vector_matrices > 1 ? concat(tiling.vector_matrices, " matrices in each vector")
                                        : concat(tiling.vector_rows, " rows in each vector");
    case Nest::batch_lanes: return "one matrix in each lane";
    case Nest::across_batch: return "one matrix in each lane, as they lie in memory";
    case Nest::span_lanes: return "one block of K in each lane";
    case Nest::integers: return "plain loops over integers";
    default:
      return concat("register tiles up to ", tiling.strip_vectors * plan.format.lanes,
                    " columns wide; ", describe_feed(plan, kA), "; ", describe_feed(plan, kB));
  }
}

std::string describe_tasks(const cpu::Plan& plan) {
  const cpu::Tiling& tiling = plan.tiling;
  if (tiling.nest == Nest::integers) return "a row of C";
  std::string text = concat(tiling.m_block, "x", tiling.n_block, " of C");
  if (tiling.batch_block > 1 && !tiling.splits_k())
    text += concat(", ", tiling.batch_block, " matrices at a time");
  if (tiling.splits_k()) {
    text += concat(", over one span of ", cpu::kSumSpan, " of K");
  }
  if (tiling.has_tiles() && plan.product.depth > tiling.k_block) {
    text += concat(", K in chunks of ", tiling.k_block);
  }
  if (tiling.tail.matrices > 0) {
    text += concat("; ", tiling.tail.m_block, "x", tiling.tail.n_block, " in the last ",
                   tiling.tail.matrices, " of the batch");
  }
  if (tiling.window > 1) text += concat(", in windows ", tiling.window, " blocks tall");
  return text;
}

}  // namespace

std::string explain(const Problem& problem, const cpu::Plan& plan) {
  const cpu::Machine& machine = plan.machine;
  return line("problem", describe(problem)) + line("as", describe(plan.product)) +
         line("target",
              concat("cpu, ", name(machine.isa), ", L1 ", machine.l1_bytes >> 10, " KiB, L2 ",
                     machine.l2_bytes >> 10, " KiB, L3 ", machine.l3_bytes >> 10, " KiB")) +
         explain(plan.choice) + line("kernel", describe_kernel(plan)) +
         line("task", describe_tasks(plan)) +
         line("threads", concat(plan.tiling.threads, " of ", machine.threads, ", with ",
                                ceil_div(plan.buffers.bytes, 1024), " KiB of scratch each"));
}

Record record(const Problem& problem, const cpu::Plan& plan) {
  const cpu::Tiling& tiling = plan.tiling;
  Record fields = record(problem);
  fields.insert(fields.end(), {{"target", "cpu"},
                               {"isa", std::string(name(plan.machine.isa))},
                               {"strategy", std::string(name(plan.choice.strategy))},
                               {"threads", tiling.threads}});
  append_record(fields, plan.product);
  fields.insert(fields.end(), {{"nest", nest_name(tiling.nest)},
                               {"batch_block", tiling.batch_block},
                               {"base_m", tiling.m_block},
                               {"base_n", tiling.n_block},
                               {"base_k", tiling.k_block},
                               {"strip_vectors", tiling.strip_vectors},
                               {"window", tiling.window},
                               {"a_feed", feed_name(tiling, kA)},
                               {"b_feed", feed_name(tiling, kB)},
                               {"scratch_bytes", plan.buffers.bytes},
                               {"declined", refusals(plan.choice)}});
  return fields;
}

}  // namespace batchmm::report
