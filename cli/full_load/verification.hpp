// Compares two bf16 matrices by the published full-load sample's criteria.
#pragma once

#include <string>

#include "cases/tensor.hpp"

namespace batchmm::full_load {

struct Verification {
  bool passed;
  std::string report;  ///< Lines of text; the last begins with [PASS] or [ERROR].
};

/// Both are dense and row-major. `device` names where `result` comes from.
Verification verify(const cases::Tensor& result, const cases::Tensor& expected,
                    std::string_view device);

}  // namespace batchmm::full_load
