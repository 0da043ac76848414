// Several threads in the aclnn layer at once, and a forked child. This is C++ so that
// ThreadSanitizer can watch it.
#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <latch>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "aclnnop/aclnn_batch_matmul.h"
#include "support/fork.hpp"

namespace {

constexpr int kCallers = 4;
constexpr std::int64_t kSide = 24;
constexpr std::int64_t kElements = 3 * kSide * kSide;

class DeviceTensor {
 public:
  DeviceTensor(float value, std::int64_t rows) {
    const std::vector<float> values(kElements, value);
    const std::array shape{std::int64_t{3}, rows, kSide};
    EXPECT_EQ(aclrtMalloc(&memory_, kBytes, ACL_MEM_MALLOC_HUGE_FIRST), 0);
    EXPECT_EQ(aclrtMemcpy(memory_, kBytes, values.data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE), 0);
    tensor_ = aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND,
                              &kElements, 1, memory_);
  }
  ~DeviceTensor() {
    EXPECT_EQ(aclDestroyTensor(tensor_), 0);
    EXPECT_EQ(aclrtFree(memory_), 0);
  }
  DeviceTensor(const DeviceTensor&) = delete;
  DeviceTensor& operator=(const DeviceTensor&) = delete;

  operator aclTensor*() const { return tensor_; }

  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> values(kElements);
    EXPECT_EQ(aclrtMemcpy(values.data(), kBytes, memory_, kBytes, ACL_MEMCPY_DEVICE_TO_HOST), 0);
    return values;
  }

 private:
  static constexpr std::size_t kBytes = kElements * sizeof(float);
  void* memory_ = nullptr;
  aclTensor* tensor_ = nullptr;
};

void multiply_by_ones(float value, const DeviceTensor& ones, aclrtStream stream) {
  const DeviceTensor a(value, kSide);
  const DeviceTensor c(0, kSide);
  std::uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  void* workspace = nullptr;
  ASSERT_EQ(aclnnBatchMatMulGetWorkspaceSize(a, ones, c, 0, &bytes, &executor), 0);
  ASSERT_EQ(aclrtMalloc(&workspace, bytes + 1, ACL_MEM_MALLOC_HUGE_FIRST), 0);
  EXPECT_EQ(aclnnBatchMatMul(workspace, bytes, executor, stream), 0);
  EXPECT_EQ(aclrtSynchronizeStream(stream), 0);
  EXPECT_EQ(aclrtFree(workspace), 0);
  EXPECT_THAT(c.values(), testing::Each(value * kSide));
}

// The message must be about this thread's call, which no other thread makes.
void be_refused(std::int64_t rows, const DeviceTensor& ones) {
  const DeviceTensor b(1, rows);
  const DeviceTensor c(0, kSide);
  std::uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  EXPECT_NE(aclnnBatchMatMulGetWorkspaceSize(ones, b, c, 0, &bytes, &executor), 0);
  EXPECT_THAT(aclGetRecentErrMsg(), testing::HasSubstr(std::to_string(rows)));
}

using AclnnThreads = testing::TestWithParam<const char*>;
INSTANTIATE_TEST_SUITE_P(, AclnnThreads, testing::Values("cpu", "950pr"),
                         [](const auto& test) { return test.param; });

TEST_P(AclnnThreads, ShareAnOperandAndKeepTheirOwnResultsAndErrors) {
  setenv("BATCHMM_TARGET", GetParam(), 1);
  setenv("BATCHMM_PROFILE", "/dev/null", 1);
  ASSERT_EQ(aclInit(nullptr), 0);
  ASSERT_EQ(aclrtSetDevice(0), 0);
  {
    const DeviceTensor ones(1, kSide);
    std::latch start(kCallers);
    std::array<std::jthread, kCallers> callers;
    for (int caller = 0; caller < kCallers; ++caller) {
      callers.at(caller) = std::jthread([&, caller] {
        start.arrive_and_wait();
        for (int call = 0; call < 10; ++call) {
          aclrtStream stream = nullptr;
          ASSERT_EQ(aclrtSetDevice(0), 0);
          ASSERT_EQ(aclrtCreateStream(&stream), 0);
          multiply_by_ones(static_cast<float>(10 * caller + call + 1), ones, stream);
          be_refused(11 + caller, ones);
          EXPECT_EQ(aclrtDestroyStream(stream), 0);
          EXPECT_EQ(aclrtResetDevice(0), 0);
        }
      });
    }
    for (std::jthread& caller : callers) caller.join();
    EXPECT_TRUE(batchmm::test::holds_in_a_child([&] {
      multiply_by_ones(7, ones, nullptr);
      return !HasFailure();
    }));
  }
  EXPECT_EQ(aclrtResetDevice(0), 0);
  EXPECT_EQ(aclFinalize(), 0);
}

}  // namespace
