#include "full_load/verification.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cases/reference.hpp"

namespace batchmm::full_load {
namespace {

// No element may be further off than this fraction of its value.
constexpr double kRelativeTolerance = 0.1;
// Few may be further off than this. It is less than a step of bf16, so it means any difference.
constexpr double kAbsoluteTolerance = 1e-3;
constexpr double kShareTolerance = 1e-3;
constexpr std::int64_t kCorner = 4;

struct Errors {
  Errors(const cases::Tensor& result, const cases::Tensor& expected) {
    const auto* results = static_cast<const bf16*>(result.data());
    const auto* wanted = static_cast<const bf16*>(expected.data());
    for (std::int64_t i = 0, size = result.layout().size(); i < size; ++i) {
      add(static_cast<double>(results[i]), static_cast<double>(wanted[i]));
    }
  }

  void add(double value, double wanted) {
    const double error = std::abs(value - wanted);
    if (!std::isfinite(error)) {
      ++not_finite;
      return;
    }
    const double relative = error / std::abs(wanted);
    largest = std::max(largest, error);
    largest_relative = std::max(largest_relative, relative);
    sum += error;
    squares += error * error;
    if (relative > kRelativeTolerance) ++far;
    if (error > kAbsoluteTolerance) ++different;
  }

  double largest = 0;
  double largest_relative = 0;
  double sum = 0;
  double squares = 0;
  std::int64_t not_finite = 0;
  std::int64_t far = 0;
  std::int64_t different = 0;
};

std::string corner_of(std::string_view name, const cases::Tensor& matrix) {
  const std::int64_t rows = std::min(matrix.layout().shape[0], kCorner);
  const std::int64_t columns = std::min(matrix.layout().shape[1], kCorner);
  std::string text = fmt::format("  {}, top-left {}x{}:\n", name, rows, columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    text += "  ";
    for (std::int64_t column = 0; column < columns; ++column) {
      text += fmt::format(" {:>9g}", cases::element_at(matrix.view(), {row, column}));
    }
    text += '\n';
  }
  return text;
}

}  // namespace

Verification verify(const cases::Tensor& result, const cases::Tensor& expected,
                    std::string_view device) {
  const Errors errors(result, expected);
  const std::int64_t size = result.layout().size();
  const auto mean = [&](double total) { return total / static_cast<double>(size); };
  const double share = mean(static_cast<double>(errors.different));
  const bool passed = errors.not_finite == 0 && errors.far == 0 && share <= kShareTolerance;

  std::string text =
      fmt::format("[verify] C is {}, {} elements\n", to_string(result.layout().shape), size);
  text += fmt::format("  absolute error: max {:g}, mean {:g}, rms {:g}\n", errors.largest,
                      mean(errors.sum), std::sqrt(mean(errors.squares)));
  text += fmt::format("  relative error: max {:g}\n", errors.largest_relative);
  text += corner_of("cpu", expected) + corner_of(device, result);
  text += fmt::format("  not finite: {}/{} (none may be)\n", errors.not_finite, size);
  text += fmt::format("  relative error above {}: {}/{} (none may be)\n", kRelativeTolerance,
                      errors.far, size);
  text += fmt::format("  absolute error above {}: {}/{}, a share of {:.6f} (at most {})\n",
                      kAbsoluteTolerance, errors.different, size, share, kShareTolerance);
  text += passed ? fmt::format("[PASS] The {}'s results agree with the CPU's.\n", device)
                 : fmt::format("[ERROR] The {}'s results differ from the CPU's.\n", device);
  return {passed, text};
}

}  // namespace batchmm::full_load
