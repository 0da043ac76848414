#include "cases/summation.hpp"

#include "cases/fields.hpp"

namespace batchmm::cases {

Summation summation_of(const Plan& plan) {
  const Record record = plan.record();
  const auto count = [&](const char* field) {
    return static_cast<std::int64_t>(number_in(record, field).value_or(1));
  };
  if (has_field(record, "gpu")) return GpuArithmetic{count("sum_depth"), count("tf32") == 1};
  if (!has_field(record, "chip")) return {};
  // HF32 is a mode of the cube, and to_mul runs on the vector cores.
  return AscendArithmetic{
      .slices = count("k_splits"),
      .hf32 = number_in(record, "hf32") == 1 && plan.strategy() != Strategy::to_mul};
}

}  // namespace batchmm::cases
