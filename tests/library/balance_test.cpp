// How the work of every family of shapes is shared among many threads. Nothing here runs a kernel.
#include <numeric>

#include "cpu/kernels/dispatch.hpp"
#include "cpu/rules/context.hpp"
#include "cpu/strategies/job.hpp"
#include "report/cpu_plan.hpp"
#include "support/oracle.hpp"
#include "support/table.hpp"

namespace batchmm::test {
namespace {

// The multiply-adds of the busiest thread.
double longest_share(const cpu::Plan& plan) {
  const Canonical& product = plan.product;
  std::vector<double> shares(plan.tiling.threads);
  char origin = 0;
  const cpu::Job job(plan, cpu::kLeastIsa, {&origin, &origin, &origin});
  for (int part = 0; part < job.parts; ++part) {
    if (plan.tiling.splits_k()) {
      const std::int64_t spans = ceil_div(product.depth, cpu::kSumSpan);
      const Range own = even_share(product.batches * spans, job.parts, part);
      for (std::int64_t unit = own.begin; unit < own.end; ++unit) {
        const Range k = Range{0, product.depth}.part(unit % spans * cpu::kSumSpan, cpu::kSumSpan);
        shares[part] += 1.0 * product.m.extent * product.n.extent * k.size();
      }
      continue;
    }
    cpu::TaskQueue(job, part).for_each([&](const cpu::Task& task, const cpu::Task*) {
      const auto [batches, rows, columns] = task.extents;
      shares[part] += 1.0 * batches * rows * columns * product.depth;
    });
  }
  return std::ranges::max(shares);
}

// The share of the threads' time that is spent working. It counts as many threads as the work
// repays; and the order of summation makes one span of a small output the least that one can take.
double efficiency(const cpu::Plan& plan) {
  const Canonical& product = plan.product;
  const std::int64_t output = product.m.extent * product.n.extent;
  std::int64_t threads = cpu::Context(product, plan.machine, plan.format).threads;
  if (output <= 256)
    threads = std::min(threads, product.batches * ceil_div(product.depth, cpu::kSumSpan));
  return 1.0 * product.batches * output * product.depth / threads / longest_share(plan);
}

Problem problem_of(Row row, const std::string& dtype, std::int64_t copies) {
  row["dtype"] = dtype;
  row["chip"] = "cpu";
  AscendCase shapes = case_of(row);
  for (Dims* shape : {&shapes.a, &shapes.b}) {
    Dims longer{copies};
    for (int d = 5; d > 0; --d) longer.push_back(d <= shape->size() ? shape->from_end(d) : 1);
    *shape = longer;
  }
  return shapes.apply([](const auto&... arguments) { return Problem(arguments...); });
}

using Balance = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(, Balance, testing::Values(7, 16, 64, 192));

// Each case of the benchmark as it is, and with twenty times its batch.
TEST_P(Balance, KeepsTheThreadsBusyOnEveryFamily) {
  std::map<std::string, std::vector<double>> by_family;
  for (const Row& row : read_table("../../bench/cases.csv")) {
    for (const std::string& dtype : split(row.at("dtypes"), ' ')) {
      for (const std::int64_t copies : {1, 20}) {
        const Problem problem = problem_of(row, dtype, copies);
        for (const cpu::Isa isa : {cpu::Isa::avx2, cpu::Isa::avx512_bf16, cpu::Isa::neon}) {
          const cpu::Plan plan(problem, usual_machine(isa, GetParam()), {});
          const double busy = by_family[row.at("family")].emplace_back(efficiency(plan));
          EXPECT_GE(busy, 2.0 / 3) << report::explain(problem, plan);
        }
      }
    }
  }
  EXPECT_EQ(by_family.size(), 8);
  for (const auto& [family, all] : by_family)
    EXPECT_GE(std::reduce(all.begin(), all.end()) / all.size(), 0.9) << family;
}

}  // namespace
}  // namespace batchmm::test
