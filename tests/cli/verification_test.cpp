#include "full_load/verification.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "tensor_of.hpp"

namespace batchmm::full_load {
namespace {

/// Of 2,000 elements that should all be 256, where one step of bf16 is 2.
Verification with_wrong(int count, double value) {
  std::vector<double> values(2000, 256);
  const cases::Tensor expected = cases::tensor_of(DType::bf16, {2, 1000}, values);
  std::fill_n(values.rbegin(), count, value);
  return verify(cases::tensor_of(DType::bf16, {2, 1000}, values), expected, "model");
}

TEST(FullLoadVerification, OneElementInAThousandMayBeALittleOff) {
  EXPECT_TRUE(with_wrong(2, 258).passed);
  EXPECT_FALSE(with_wrong(3, 258).passed);
}

TEST(FullLoadVerification, NoneMayBeFarOffOrNotFinite) {
  EXPECT_TRUE(with_wrong(1, 280).passed);
  EXPECT_FALSE(with_wrong(1, 282).passed);
  EXPECT_FALSE(with_wrong(1, std::numeric_limits<double>::infinity()).passed);
  const Verification nan = with_wrong(1, std::numeric_limits<double>::quiet_NaN());
  EXPECT_FALSE(nan.passed);
  EXPECT_NE(nan.report.find("not finite: 1/2000"), std::string::npos);
  EXPECT_NE(nan.report.find("\n[ERROR]"), std::string::npos);
}

}  // namespace
}  // namespace batchmm::full_load
