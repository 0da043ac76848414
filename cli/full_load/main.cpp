// Shows what keeping one operand in L1 saves, at the tiling of the published full-load sample.
#include <fmt/core.h>

#include <exception>
#include <vector>

#include "batchmm/error.hpp"
#include "cases/fields.hpp"
#include "cases/optional_output.hpp"
#include "cases/random.hpp"
#include "console.hpp"
#include "full_load/arguments.hpp"
#include "full_load/eligibility.hpp"
#include "full_load/verification.hpp"
#include "operands.hpp"

namespace batchmm::full_load {
namespace {

constexpr const char* kChip = cli::kDefaultChip;
constexpr double kLeastInput = 1;
constexpr double kInputsBelow = 8;

cli::Job sample_job(const Arguments& arguments, Strategy strategy) {
  cases::Case problem;
  problem.a = {arguments.m, arguments.k};
  problem.b = {arguments.k, arguments.n};
  problem.dtype = kType;
  problem.strategy = strategy;
  problem.tiling = {{"base_m", kTile}, {"base_n", kTile},  {"base_k", 64},   {"k_l1", 256},
                    {"l1_buffers", 2}, {"l0c_buffers", 1}, {"unit_flag", 0}, {"tile_order", 1}};
  // The published times are of one launch without warm-up.
  problem.ascend.first_launch = true;
  problem.ascend.on_card = arguments.on_card;
  return cli::job_of(problem);
}

void fill(cases::Tensor& tensor, cases::Random& random) {
  for (bf16& element : std::span(static_cast<bf16*>(tensor.data()), tensor.layout().size())) {
    const double fraction = static_cast<double>(random.next() >> 11) * 0x1p-53;
    element = bf16(kLeastInput + (kInputsBelow - kLeastInput) * fraction);
  }
}

Verification run_and_verify(cli::Job& job, const Plan& plan) {
  const cli::Progress progress("multiplying...");
  cli::Operands operands = cli::load_operands(job, 0);
  cases::Random random(0);
  fill(operands.a, random);
  fill(operands.b, random);
  plan.run(operands.a.data(), operands.b.data(), operands.c.data());
  cases::Tensor expected(job.layouts.c);
  matmul(operands.a.view(), operands.b.view(), expected.view());
  return verify(operands.c, expected, job.problem.ascend.on_card ? "card" : "model");
}

std::string describe_loads(const NamedProfile& kernel, const Arguments& arguments,
                           const Eligibility& shape) {
  const Record record = kernel.profile.record();
  const auto read = [&](std::string_view unit) {
    const auto field = fmt::format("{}_read_{}", arguments.b_resident ? 'b' : 'a', unit);
    return static_cast<std::int64_t>(*cases::number_in(record, field));
  };
  const double times =
      static_cast<double>(read("bytes")) / static_cast<double>(shape.resident_bytes);
  const bool once_a_core = times == static_cast<double>(shape.cores);
  const bool once_a_tile = times == static_cast<double>(shape.tiles);
  const char* rate = !shape.stays_resident        ? ""
                     : once_a_core && once_a_tile ? ", once a core and so once a tile"
                     : once_a_core                ? ", once a core"
                     : once_a_tile                ? ", once a tile"
                                                  : "";
  return fmt::format("{:<9} loads {} {:g} times{}: {} bytes in {} transfers\n", kernel.name,
                     arguments.resident(), times, rate, read("bytes"), read("transfers"));
}

bool execute(const Arguments& arguments) {
  const cases::OptionalOutput svg("--svg", arguments.svg);
  const Eligibility shape(arguments, describe_chip(kChip));
  const cli::Target target(kChip, 0);
  const Strategy resident = arguments.b_resident ? Strategy::b_full_load : Strategy::a_full_load;
  cli::Job job = sample_job(arguments, shape.stays_resident ? resident : Strategy::asw_basic);
  // The sample's check counts elements, and so passes a few shapes that L1 cannot hold.
  const Plan plan = cases::about("the shape is eligible, but not once L1 pads it to fractals",
                                 [&] { return cli::plan_of(job, target); });

  std::FILE* stream = svg.takes_stdout() ? stderr : stdout;
  cli::print(shape.explanation, stream);
  const Verification verification = run_and_verify(job, plan);
  cli::print(fmt::format("[data] A is {} and B is {}, of seeded {} from [{}, {})\n{}",
                         to_string(job.problem.a), to_string(job.problem.b), name(kType),
                         kLeastInput, kInputsBelow, verification.report),
             stream);
  if (!verification.passed) return false;

  std::vector<NamedProfile> kernels;
  {
    const cli::Progress progress("timing the kernels...");
    if (shape.stays_resident) kernels.push_back({"full_load", plan.profile()});
    kernels.push_back(
        {"n_buffer", cli::plan_of(sample_job(arguments, Strategy::asw_basic), target).profile()});
  }
  std::string text = fmt::format(
      "\n[profile] Predicted for a first launch on the {}; nothing here is measured.\n{}", kChip,
      Profile::table(kernels));
  for (const NamedProfile& kernel : kernels) text += describe_loads(kernel, arguments, shape);
  cli::print(text, stream);
  svg.write(svg.make([&] { return Profile::svg(kernels); }));
  return true;
}

}  // namespace
}  // namespace batchmm::full_load

int main(int argc, char** argv) {
  using namespace batchmm;
  cli::report_failed_writes();
  try {
    const auto arguments = full_load::parse_arguments(argc, argv);
    return arguments && full_load::execute(*arguments) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "full_load: %s\n", printable(error.what()).c_str());
    return 1;
  }
}
