// One BatchMatMulV3 call as the profiler records it, and the problems that it may stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/case.hpp"

namespace batchmm::profiler {

struct Call {
  Dims stored_a;
  Dims stored_b;
  std::optional<Dims> output;
  DType dtype = DType::f32;
  DType out_dtype = DType::f32;
  std::optional<Layout> bias;
  bool b_nz = false;
  bool hf32 = false;
};

/// Text that is equal for repeats of one call, and for no others.
std::string identity_of(const Call& call);

/// A problem for each choice of transposes that fits the call's shapes, those closest to the
/// transposes of `defaults` first. Throws Error if none fits.
std::vector<cases::Case> readings_of(const Call& call, const cases::Case& defaults);

}  // namespace batchmm::profiler
