#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <sstream>

#include "cases/fields.hpp"
#include "cases/reject.hpp"
#include "cases/text.hpp"
#include "console.hpp"

namespace batchmm::cli {
namespace {

using cases::reject;

constexpr int kMaxRepeat = 10'000'000;

constexpr const char* kExamples = R"(Examples:
  batchmm run a.npy b.npy -o c.npy     multiply two files
  batchmm run 32x128x64 32x64x128      time a shape, on seeded random data
  batchmm plan 32x128x64 32x64x128     see which strategy it takes, and why
  batchmm profile 8x512x64 8x64x512    predict its pipe times on an Ascend 950PR
  batchmm plan --cases op_summary.csv  plan the calls that the Ascend profiler measured
  batchmm run --help                   every option, and more examples

Exit status: 0 done, 1 a wrong result or a kernel's fault, 2 bad input or an unavailable target.)";

constexpr const char* kRunExamples = R"(Examples:
  Multiply two files in bf16, keeping an f32 result:
    batchmm run a.npy b.npy --dtype bf16 --out-dtype f32 -o c.npy
  Attention scores, Q @ K^T / 8, from files that both hold [heads, tokens, 64]:
    batchmm run q.npy k.npy --trans-b --alpha 0.125 -o scores.npy
  The same on random data. A shape is always logical, so B's is K x N:
    batchmm run 12x197x64 12x64x197 --trans-b --alpha 0.125
  As torch.addbmm(c, a, b, beta=0.5):
    batchmm run a.npy b.npy --sum-batch --addend c.npy --beta 0.5 -o c.npy
  Run the Ascend kernels on a model of the 950PR, and check the result:
    batchmm run a.npy b.npy --dtype f16 --target 950pr -o c.npy
  Time it on an NVIDIA GPU, in a build with BATCHMM_CUDA:
    batchmm run 4000000x3x3 4000000x3x3 --target cuda
  Time every row of a table that has the columns a and b:
    batchmm run --cases shapes.csv --json)";

constexpr const char* kPlanExamples = R"(Examples:
  Why does grouped-query decoding take its strategy?
    batchmm plan 8x4x1x128 8x1x128x2048 --trans-b --dtype bf16
  How would another strategy tile a product?
    batchmm plan 16x256x256 16x256x256 --strategy base
  Plan every row of a table that has the columns a and b:
    batchmm plan --cases shapes.csv > plans.csv
  Which branch of BatchMatMulV3 does an Ascend 950PR take, and how are its cores used?
    batchmm plan 64x197x64 64x64x197 --dtype f16 --trans-b --target 950pr --svg cores.svg
  Would a GPU take a kernel of batchmm's, or cuBLAS?
    batchmm plan 1x16x4000000 1x4000000x16 --trans-a --target cuda
  Rank the calls that the Ascend profiler measured, each with its plan:
    batchmm plan --cases kernel_details.csv
  What does a tiling key in CANN's log mean?
    batchmm plan --key 4098
  Plan for a chip of your own, after editing a built-in one's description:
    batchmm info --target 950pr --json > chip.json
    batchmm plan 64x197x64 64x64x197 --dtype f16 --target chip.json)";

constexpr const char* kProfileExamples = R"(Every time is predicted by a model of the chip.

Examples:
  Which pipe limits a product?
    batchmm profile 64x197x64 64x64x197 --dtype f16 --trans-b
  Draw one core's pipes, and write every core's timeline for ui.perfetto.dev:
    batchmm profile 1024x2048 2048x4096 --dtype bf16 --svg pipes.svg --trace trace.json
  What would another block do?
    batchmm profile 1024x2048 2048x4096 --dtype bf16 --set base_m=128 --set base_n=256
  Search for a better plan than CANN's:
    batchmm profile 33x256x4096 33x4096x256 --dtype f16 --tune
  Put the Ascend profiler's measurements beside the predictions:
    batchmm profile --cases kernel_details.csv)";

/// An option whose text `parse` turns into `value`, by the same rules as a table's cell.
template <class Value, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& type,
                        Value& value, Parse parse, const std::string& help) {
  const auto store = [name, &value, parse](const std::string& text) {
    value = cases::about(name, [&] { return parse(text); });
  };
  return command.add_option_function<std::string>(name, store, help)->type_name(type);
}

CLI::Option* add_path(CLI::App& command, const std::string& name, const std::string& type,
                      std::optional<std::string>& path, const std::string& help) {
  return add_parsed(
      command, name, type, path, [](const std::string& text) { return text; }, help);
}

template <class Value, class Integer>
void add_integer(CLI::App& command, const std::string& name, Value& value, Integer least,
                 Integer most, const std::string& help) {
  const auto parse = [=](const std::string& text) {
    return static_cast<Integer>(cases::parse_integer(text, least, most));
  };
  add_parsed(command, name, "N", value, parse, help);
}

void add_problem_options(CLI::App& command, Arguments& arguments, const char* default_target) {
  cases::Case& problem = arguments.defaults;
  auto* a = command.add_option("A", arguments.a, "A .npy file, or a shape [batch x] M x K");
  auto* b = command.add_option("B", arguments.b, "A .npy file, or a shape [batch x] K x N");
  a->type_name("");
  b->type_name("");
  add_path(
      command, "--cases", "FILE.csv", arguments.table,
      "Instead of A and B: a table of shapes, or the Ascend profiler's; options are its defaults");
  command.add_flag("--columns", arguments.columns,
                   "With --cases: aligned columns, as on a terminal, instead of CSV");
  add_parsed(command, "--dtype", "TYPE", problem.dtype, parse_dtype,
             "f32, f64, bf16 or f16; files are converted (default: the files', or f32)");
  add_parsed(command, "--out-dtype", "TYPE", problem.out_dtype, parse_dtype,
             "C's type: the inputs' (default), or f32 from 16-bit inputs");
  command.add_flag("--trans-a", problem.trans_a, "A is stored with its last two axes swapped");
  command.add_flag("--trans-b", problem.trans_b, "B is stored with its last two axes swapped");
  add_parsed(command, "--alpha", "NUMBER", problem.alpha, cases::parse_number,
             "Scales the product (default: 1)");
  add_parsed(command, "--beta", "NUMBER", problem.beta, cases::parse_number,
             "Scales the addend (default: 1 with --addend)");
  add_path(command, "--addend", "FILE.npy", arguments.addend_file, "Add this, broadcast to C");
  command.add_flag("--bias", problem.bias, "Add a seeded random bias of shape [N]");
  add_path(command, "--bias-file", "FILE.npy", arguments.bias_file,
           "Add this bias, of shape [N] or [batch..., 1, N]");
  command.add_flag("--sum-batch", problem.sum_batch, "Sum over all batch axes, giving M x N");
  command.add_flag("--interleaved", problem.interleaved,
                   "A and B store their last batch axis inside their rows");
  command.add_flag("--tf32", problem.tf32,
                   "Target cuda: f32 inputs may be rounded to 10 fraction bits");
  add_path(command, "--target", "NAME", arguments.target,
           fmt::format("One that 'batchmm info' lists, or a chip's FILE.json (default: {})",
                       default_target));
  add_integer(command, "--threads", arguments.threads, 0, kMaxThreads,
              "Use at most this many threads");
  add_parsed(command, "--strategy", "NAME", problem.strategy, parse_strategy,
             "Use this strategy, not the planner's choice");
}

void add_ascend_options(CLI::App& command, Arguments& arguments) {
  AscendOptions& ascend = arguments.defaults.ascend;
  command.option_defaults()->group("Ascend targets");
  const auto set = [&arguments](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      cases::append(arguments.defaults.tiling,
                    cases::about("--set", [&] { return cases::parse_settings(text); }));
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--set", set, "Set a field of the tiling, such as base_m=128; repeatable")
      ->type_name("FIELD=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--tune", arguments.tune,
                   "Search the device model for the best plan, and use it");
  command.add_flag("--first-launch", ascend.first_launch,
                   "Predict a kernel's first launch, as a profile without warm-up sees it");
  command.add_flag("--hf32", ascend.hf32, "f32 inputs may be rounded to 10 fraction bits");
  command.add_flag("--b-nz", ascend.b_nz, "B is stored in FRACTAL_NZ");
  add_integer(command, "--determinism", ascend.determinism, 0, INT32_MAX,
              "Above 1, K is never split over cores");
  command.add_flag("--legacy-api", ascend.legacy_api, "As CANN's attribute offset_x = 128");
  add_integer(command, "--shift", ascend.shift, INT32_MIN, INT32_MAX,
              "dav-resv: the fixed-point shift (default: 42)");
  command.add_flag("--l2-bypass", ascend.l2_bypass, "dav-resv: operands may bypass L2");
}

void add_plan_options(CLI::App& plan, Arguments& arguments) {
  add_path(plan, "--svg", "FILE.svg", arguments.svg, "Draw which core takes which tile, and when");
  add_parsed(plan, "--key", "KEY", arguments.key, cases::parse_decimal_or_hex,
             "Instead of A and B: decode a tiling key, such as 4098 or 0x1002");
}

void add_profile_options(CLI::App& profile, Arguments& arguments) {
  add_path(profile, "--svg", "FILE.svg", arguments.svg, "Draw the busiest core's pipes");
  add_path(profile, "--trace", "FILE.json", arguments.trace,
           "Write every core's timeline, for Perfetto");
}

void add_run_options(CLI::App& run, Arguments& arguments) {
  add_path(run, "-o,--output", "FILE.npy", arguments.output, "Write C here; - is standard output");
  add_integer(run, "--seed", arguments.seed, std::int64_t{0}, INT64_MAX,
              "For random data and the check's sample (default: 0)");
  add_integer(run, "--repeat", arguments.repeat, 0, kMaxRepeat,
              "Time N runs after the first; 0 times the first (default: 0.1 s of them; cuda: 20; "
              "Ascend: 0)");
}

void require_consistent(const CLI::App& command, const Arguments& arguments) {
  if (arguments.defaults.bias && arguments.bias_file) {
    reject("give --bias or --bias-file, not both");
  }
  if (arguments.columns && arguments.json) reject("give --columns or --json, not both");
  if (arguments.key) {
    if (command.count("A") == 0 && !arguments.table && !arguments.svg && !arguments.tune) return;
    reject("--key takes no A and B, --cases, --svg or --tune");
  }
  if (arguments.svg && arguments.table) reject("--svg draws one plan, so it takes no --cases");
  if (arguments.trace && arguments.table) reject("--trace shows one plan, so it takes no --cases");
  if (arguments.trace && arguments.trace == arguments.svg) {
    reject("--trace and --svg need different files");
  }
  if (!arguments.table) {
    if (command.count("B") > 0) return;
    reject("{} missing: give two .npy files or shapes, or --cases FILE.csv",
           command.count("A") > 0 ? "B is" : "A and B are");
  }
  if (command.count("A") > 0) reject("give A and B or --cases, not both");
  if (arguments.output || arguments.addend_file || arguments.bias_file) {
    reject("--cases works on random data, so it takes no -o, --addend or --bias-file");
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Batched matrix multiplication: C = alpha * A @ B + beta * addend + bias",
               "batchmm");
  app.set_version_flag("--version", fmt::format("batchmm {}", version()));
  app.require_subcommand(0, 1);
  CLI::App& run = *app.add_subcommand("run", "Multiply, check the result, report time and rate");
  CLI::App& plan = *app.add_subcommand("plan", "Show the strategy, and why earlier ones declined");
  CLI::App& profile =
      *app.add_subcommand("profile", "Predict an Ascend chip's pipe times and bottleneck");
  CLI::App& info = *app.add_subcommand("info", "Show version, instruction set, threads, targets");
  add_problem_options(run, arguments, "cpu");
  add_problem_options(plan, arguments, "cpu");
  add_problem_options(profile, arguments, kDefaultChip);
  add_run_options(run, arguments);
  add_path(info, "--target", "NAME", arguments.target,
           "Describe cuda's GPU, or a built-in Ascend chip");
  for (CLI::App* command : {&run, &plan, &profile, &info}) {
    command->add_flag("--json", arguments.json, "Print one flat JSON object a line");
  }
  for (CLI::App* command : {&run, &plan, &profile}) add_ascend_options(*command, arguments);
  run.add_flag("--card", arguments.defaults.ascend.on_card,
               "Run on a card, not on the device model; needs a build with NPU_ARCH");
  add_profile_options(profile, arguments);
  add_plan_options(plan, arguments);
  app.allow_extras();  // To name an unknown command; set last, so that no command inherits it.
  app.footer(kExamples);
  run.footer(kRunExamples);
  plan.footer(kPlanExamples);
  profile.footer(kProfileExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    reject("{} (see --help)", error.what());
  }
  if (const auto extras = app.remaining(); !extras.empty()) {
    reject("{} is not a command; give run, plan, profile or info first (see --help)",
           cases::excerpt(extras.front()));
  }
  if (info.parsed()) return arguments;
  if (app.get_subcommands().empty()) {
    reject("give a command: run, plan, profile or info (see --help)");
  }

  const CLI::App& command = *app.get_subcommands().front();
  require_consistent(command, arguments);
  arguments.command = run.parsed()    ? Command::run
                      : plan.parsed() ? Command::plan
                                      : Command::profile;
  arguments.dtype_given = command.count("--dtype") > 0;
  if (arguments.addend_file && command.count("--beta") == 0) arguments.defaults.beta = 1;
  return arguments;
}

}  // namespace batchmm::cli
