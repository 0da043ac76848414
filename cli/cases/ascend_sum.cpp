#include "cases/ascend_sum.hpp"

#include <bit>
#include <utility>

#include "cases/fields.hpp"

namespace batchmm::cases {
namespace {

constexpr std::int64_t kBeatBytes = 32;

}  // namespace

std::optional<AscendArithmetic> ascend_arithmetic_of(const Plan& plan) {
  const Record record = plan.record();
  if (!has_field(record, "chip")) return std::nullopt;
  return AscendArithmetic{
      .slices = static_cast<std::int64_t>(number_in(record, "k_splits").value_or(1)),
      // HF32 is a mode of the cube, and to_mul runs on the vector cores.
      .hf32 = number_in(record, "hf32") == 1 && plan.strategy() != Strategy::to_mul};
}

float rounded_to_hf32(float value) {
  constexpr std::uint32_t kUnit = 1U << (std::numeric_limits<float>::digits - 11);
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + kUnit / 2) & -kUnit);
}

AscendSum::AscendSum(DType inputs, const AscendArithmetic& arithmetic, double start)
    : beat_(kBeatBytes / size_of(inputs)), slices_(arithmetic.slices), start_(start) {
  if (std::isfinite(start)) {
    (start > 0 ? totals_.positive : totals_.negative) = std::abs(start);
  } else {
    totals_.not_finite = std::exchange(start_, 0);
  }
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
