#include "cases/ascend_sum.hpp"

#include <bit>

namespace batchmm::cases {
namespace {

constexpr std::int64_t kBeatBytes = 32;

}  // namespace

float rounded_to_hf32(float value) {
  constexpr std::uint32_t kUnit = 1U << (std::numeric_limits<float>::digits - 11);
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + kUnit / 2) & -kUnit);
}

AscendSum::AscendSum(DType inputs, const AscendArithmetic& arithmetic, double start)
    : beat_(kBeatBytes / size_of(inputs)),
      slices_(arithmetic.slices),
      start_(std::isfinite(start) ? start : 0) {
  totals_.add(start);
}

void AscendSum::add(const Batch& batch) {
  if (batch.terms == 0) return;
  totals_.positive += (Wide{batch.magnitude} + batch.sum) / 2;
  totals_.negative += (Wide{batch.magnitude} - batch.sum) / 2;
  terms_ += batch.terms;

  // A product is rounded once by itself, and once for each later one in its beat.
  const std::int64_t in_beat = std::min(batch.terms, beat_);
  // Each slice may end in a short beat. Adding the first beat to zero is exact.
  const std::int64_t beats = (batch.terms + beat_ - 1) / beat_ + slices_ - 1;
  const std::int64_t additions = start_ == 0 ? beats - 1 : beats;
  const Wide spread = batch.highest - batch.lowest + std::abs(start_);
  rounded_ += in_beat * Wide{batch.magnitude} + additions * spread;
  if (batches_ > 0) rounded_ += std::abs(totals_.sum());
  depth_ = in_beat + additions + batches_++;
}

Outcomes AscendSum::outcomes(const Rounding& accumulator) const {
  // Only products underflow: a sum that is subnormal is exact.
  const Wide underflow = totals_.magnitude() == 0 ? 0 : accumulator.underflow * terms_;
  const Wide own_error = (terms_ + 1) * std::numeric_limits<double>::epsilon();
  // Later roundings act on earlier errors too.
  const Wide compounding = std::exp(static_cast<double>(depth_ * accumulator.relative));
  const Wide bound =
      (accumulator.relative * rounded_ + underflow + own_error * totals_.magnitude()) * compounding;
  const auto excess = [&](Wide total) { return std::min(bound, total * (compounding - 1)); };
  return totals_.outcomes(bound, excess, accumulator);
}

}  // namespace batchmm::cases
