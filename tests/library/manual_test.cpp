// The manual's C++ snippets, which CMake copies out of it, with what each takes for granted.
#include <gmock/gmock.h>

#include <iostream>

#include "batchmm/ascend_model/device.hpp"
#include "batchmm/ascend_model/kernel_operator.h"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::internal::CaptureStdout;
using testing::internal::GetCapturedStdout;

static_assert(MANUAL_SNIPPETS == 5, "the manual has a snippet that no test here runs");

TEST(Manual, ViewsAndPlans) {
  const std::int64_t heads = 2;
  const std::int64_t tokens = 3;
  const std::vector<float> q(heads * tokens * 64, 1);
  const std::vector<float> k(q.size(), 2);
  std::vector<float> s(heads * tokens * tokens);
  CaptureStdout();
#include "api_1.inc"
  EXPECT_THAT(GetCapturedStdout(), HasSubstr("strategy"));
  EXPECT_THAT(s, Each(16));
}

TEST(Manual, EinsumAndPacking) {
  const auto ones = [](const Dims& shape) { return Tensor(Layout(DType::f32, shape)).fill(1); };
  const Tensor queries = ones({1, 3, 2, 64});
  const Tensor keys = ones({1, 5, 2, 64});
  const Tensor scores = ones({1, 2, 3, 5});
  const Tensor tokens = ones({2, 768});
  const Tensor hidden = ones({2, 3072});
  const std::vector<float> w(3072 * 768, 1);
#include "api_2.inc"
  EXPECT_EQ(get(scores, {0, 1, 2, 4}), 8);
  EXPECT_EQ(get(hidden, {1, 3071}), 768);
}

TEST(Manual, AnAscendPlan) {
  CaptureStdout();
#include "ascend_1.inc"
  EXPECT_THAT(GetCapturedStdout(), HasSubstr("950pr"));
}

// examples/own_kernel.cpp has the kernel itself, and is run when the library is installed.
TEST(Manual, AKernelOfOnesOwn) {
  constexpr int kTiles = 1;
  const std::vector<float> x(8);
  std::vector<float> y(8);
  int launches = 0;
  const auto axpy = [&](auto...) { ++launches; };
  CaptureStdout();
#include "device-model_1.inc"
  EXPECT_THAT(GetCapturedStdout(), HasSubstr("axpy"));
  EXPECT_EQ(launches, 64);
}

// tests/cuda has the GPU's memory. Here the snippet must compile, and refuse the host's.
TEST(Manual, AGpu) {
  const Tensor on_host(Layout(DType::f32, {2, 2}));
  const View &a = on_host, &b = on_host, &c = on_host;
  void* stream = nullptr;
  void* other_stream = nullptr;
  const auto snippet = [&] {
#include "cuda_1.inc"
  };
  EXPECT_THAT(error_of(snippet),
              testing::AnyOf(HasSubstr("target cuda"), HasSubstr("the GPU can reach")));
}

}  // namespace
}  // namespace batchmm::test
