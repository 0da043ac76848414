#include "full_load/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "batchmm/error.hpp"
#include "cases/text.hpp"

namespace batchmm::full_load {
namespace {

constexpr const char* kDescription =
    R"(Multiplies A[m, k] @ B[k, n] in bf16 on a model of the Ascend 950PR, keeping one operand in L1.
Checks the result against the CPU's, and predicts the pipe times beside plain double buffering.)";

constexpr const char* kExamples = R"(Examples:
  full_load 64 256 9000
  full_load 256 64 32768 --svg timelines.svg
  full_load 32768 64 256 --resident b

Exit status: 0 for [PASS], and 1 for anything else.)";

/// CLI11 would read 064 as octal.
void add_extent(CLI::App& app, const std::string& name, std::int64_t& extent, const char* help) {
  const auto store = [name, &extent](const std::string& text) {
    try {
      extent = cases::parse_integer(text, 1, INT32_MAX);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  app.add_option_function<std::string>(name, store, help)->type_name("")->required();
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app(kDescription, "full_load");
  app.footer(kExamples);
  add_extent(app, "m", arguments.m, "The rows of A and C");
  add_extent(app, "k", arguments.k, "The columns of A and the rows of B");
  add_extent(app, "n", arguments.n, "The columns of B and C");
  std::string resident = "a";
  app.add_option("--resident", resident, "The operand that stays in L1 (default: a)")
      ->type_name("a|b")
      ->transform(CLI::IsMember({"a", "b"}, CLI::ignore_case).description(""));
  app.add_option_function<std::string>(
         "--svg", [&](const std::string& path) { arguments.svg = path; },
         "Draw both kernels' timelines on one axis")
      ->type_name("FILE.svg");
  app.add_flag("--card", arguments.on_card,
               "Run on a card, not on the model; needs a build with NPU_ARCH");
  try {
    app.parse(argc, argv);
    arguments.b_resident = resident == "b";
    return arguments;
  } catch (const CLI::Success&) {
    fmt::print(stderr, "{}", app.help());
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "full_load: {}\n\n{}", printable(error.what()), app.help());
  }
  return std::nullopt;
}

}  // namespace batchmm::full_load
