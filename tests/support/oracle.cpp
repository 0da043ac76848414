#include "support/oracle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/kernels/dispatch.hpp"
#include "cpu/run/execute.hpp"
#include "report/cpu_plan.hpp"
#include "support/reference.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

char* address(const void* data) { return static_cast<char*>(const_cast<void*>(data)); }

std::optional<cpu::Plan> plan_if_capable(const Problem& problem, const cpu::Machine& machine,
                                         Strategy strategy) {
  try {
    cpu::Plan plan(problem, machine, strategy);
    plan.tiling.threads = machine.threads;
    return plan;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported || strategy == Strategy::base) throw;
    return std::nullopt;
  }
}

testing::AssertionResult same_memory(Tensor& actual, const Tensor& expected) {
  if (std::ranges::equal(actual.bytes(), expected.bytes())) return testing::AssertionSuccess();
  testing::AssertionResult elements = same_bits(actual, expected);
  if (!elements) return elements;
  // NaNs may differ in their payloads; nothing else may.
  if (std::ranges::equal(actual.fill(0).bytes(), Tensor(expected.view()).fill(0).bytes()))
    return elements;
  return testing::AssertionFailure() << "a gap between the elements of C was written";
}

}  // namespace

cpu::Machine usual_machine(cpu::Isa isa, int threads) {
  return {isa, 48 << 10, 1 << 20, 32 << 20, threads};
}

cpu::Machine cramped_machine(cpu::Isa isa, int threads) {
  return {isa, 2 << 10, 16 << 10, 256 << 10, threads};
}

std::vector<cpu::Isa> runnable_isas() {
  std::vector<cpu::Isa> isas;
  for (auto isa = static_cast<int>(cpu::kLeastIsa); isa <= static_cast<int>(cpu::supported_isa());
       ++isa) {
    isas.push_back(static_cast<cpu::Isa>(isa));
  }
  return isas;
}

testing::AssertionResult same_bits(const ConstView& actual, const ConstView& expected) {
  if (actual.shape != expected.shape) return testing::AssertionFailure() << "the shapes differ";
  testing::AssertionResult result = testing::AssertionSuccess();
  for_each_index(expected.shape, [&](const Dims& index) {
    const double got = get(actual, index);
    const double wanted = get(expected, index);
    if (!result || (std::isnan(got) && std::isnan(wanted))) return;
    if (std::bit_cast<std::uint64_t>(got) != std::bit_cast<std::uint64_t>(wanted)) {
      result = testing::AssertionFailure()
               << "element " << to_string(index) << " is " << got << ", not " << wanted;
    }
  });
  return result;
}

testing::AssertionResult all_strategies_match(const ConstView& a, const ConstView& b,
                                              const Layout& c, const Options& options) {
  const Problem problem(a, b, c, options);
  std::optional<Tensor> expected;
  Tensor actual(c);
  const Addresses data{address(a.data), address(b.data), address(actual.view().data),
                       options.addend ? address(options.addend->data) : nullptr,
                       options.bias ? address(options.bias->data) : nullptr};
  for (const cpu::Isa isa : runnable_isas()) {
    const bool only_bf16 = isa == cpu::Isa::avx512_bf16 || isa == cpu::Isa::neon_careful;
    if (only_bf16 && a.dtype != DType::bf16) continue;
    for (const auto& machine :
         {usual_machine(isa, 1), cramped_machine(isa, std::max(options.threads, 1))}) {
      for (int strategy = 0; strategy < kStrategyCount; ++strategy) {
        if (is_thinned_out()) continue;
        const auto plan = plan_if_capable(problem, machine, static_cast<Strategy>(strategy));
        if (!plan) continue;
        if (!expected) reference_matmul(a, b, expected.emplace(c), options);
        std::ranges::fill(actual.bytes(), '\xff');
        cpu::execute(problem, *plan, data);
        testing::AssertionResult result = same_memory(actual, *expected);
        if (!result) {
          return result << "\n"
                        << report::explain(problem, *plan) << "strides    " << to_string(a.strides)
                        << ", " << to_string(b.strides) << ", " << to_string(c.strides);
        }
      }
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult all_strategies_match_on_random(const Layout& a, const Layout& b,
                                                        const Layout& c, Random& random,
                                                        const Options& options) {
  const auto flush = draw(random, 0, 3) == 0 ? Tensor::Flush::start : Tensor::Flush::end;
  Tensor a_values(a, flush);
  Tensor b_values(b, flush);
  a_values.randomize(random);
  return all_strategies_match(a_values, b_values.randomize(random), c, options);
}

}  // namespace batchmm::test
