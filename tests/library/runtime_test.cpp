// Threads, forks, quotas and memory.
#include <gmock/gmock.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "cpu/runtime/host.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"
#include "support/fork.hpp"
#include "support/oracle.hpp"
#include "support/reference.hpp"

namespace batchmm::test {
namespace {

// A product that is planned for two threads, and its answer.
class Shared {
 public:
  Shared(std::int64_t side, std::int64_t k)
      : a_(Layout(DType::bf16, {side, k})),
        b_(column_major(DType::bf16, {k, side})),
        expected_(Layout(DType::f32, {side, side})),
        plan_(a_.view(), b_.view(), expected_.view(), {.threads = 2}) {
    Random random(1);
    a_.randomize(random);
    reference_matmul(a_, b_.randomize(random), expected_, {});
    EXPECT_EQ(plan_.threads(), 2);
  }

  [[nodiscard]] bool runs_right() const {
    const Tensor prepared(expected_.view());
    const Tensor one_off(expected_.view());
    plan_.run(a_.view().data, b_.view().data, prepared.view().data);
    matmul(a_, b_, one_off, {.threads = 2});
    return same_bits(prepared, expected_) && same_bits(one_off, expected_);
  }

 private:
  Tensor a_, b_, expected_;
  Plan plan_;
};

class Callers : public testing::Test {
 protected:
  [[nodiscard]] bool run_right() const { return blocks_.runs_right() && spans_.runs_right(); }

 private:
  Shared blocks_{100, 300};
  Shared spans_{10, 32768};
};

TEST_F(Callers, ManyAtOnceShareAPlan) {
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> callers(8);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int call = 0; call < 10; ++call) right += run_right() ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(right, 80);
}

TEST_F(Callers, InsideAParallelRegion) {
  int right = 0;
#pragma omp parallel for num_threads(3) reduction(+ : right)
  for (int call = 0; call < 6; ++call) right += run_right() ? 1 : 0;
  EXPECT_EQ(right, 6);
}

TEST_F(Callers, InAChildAfterFork) {
  ASSERT_TRUE(run_right());
  EXPECT_TRUE(holds_in_a_child([&] { return run_right(); }));
}

TEST(Threads, TheDefaultCanBeSetAndRestored) {
  const int usual = num_threads();
  const Layout big(DType::f32, {999, 999});
  set_num_threads(5);
  EXPECT_EQ(Plan(big, big, big).threads(), 5);
  EXPECT_EQ(Plan(big, big, big, {.threads = 3}).threads(), 3);
  set_num_threads(0);
  EXPECT_EQ(num_threads(), usual);
}

std::optional<int> quota_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  const std::filesystem::path root =
      testing::TempDir() + "batchmm-cgroup-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const std::optional<int> quota = cpu::cgroup_cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(Threads, CgroupQuota) {
  EXPECT_EQ(quota_with({}), std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
            std::nullopt);
  EXPECT_EQ(
      quota_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "150000 100000\n"}}),
      2);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/app\n"},
                        {"sys/fs/cgroup/pod/cpu.max", "300000 100000\n"},
                        {"sys/fs/cgroup/pod/app/cpu.max", "800000 100000\n"}}),
            3);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/docker/abc\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            1);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "1:cpu:/\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

TEST(Threads, AQuotaBoundsThemUnlessTheUserStatesANumber) {
  EXPECT_TRUE(holds_in_a_child([] {
    unsetenv("OMP_NUM_THREADS");
    const bool is_bound = cpu::usable_cpus(1) == 1 && cpu::usable_cpus({}) == omp_get_num_procs();
    setenv("OMP_NUM_THREADS", "3", 1);
    return is_bound && cpu::usable_cpus(1) == kMaxThreads;
  }));
}

// Each call differs from the last in one thing, over the same memory, and there are more kinds of
// call than a thread remembers.
TEST(RecentPlans, NeverServeAnotherProduct) {
  Random random(1);
  Tensor memory(Layout(DType::bf16, {4, 4, 4}));
  const void* data = memory.randomize(random).view().data;
  const ConstView square(data, Layout(DType::bf16, {4, 4}));
  const ConstView row(data, Layout(DType::bf16, {4}));
  for (int call = 0, kind = 0; call < 3000; ++call, kind ^= 1 << draw(random, 0, 9)) {
    const auto has = [&](int bit) { return (kind >> bit & 1) != 0; };
    const ConstView a(data, Layout(DType::bf16, {has(0) ? 1 : 4, 4, 4}));
    Options options{.alpha = has(1) ? 2.0 : 1.0, .beta = has(2) && has(3) ? 3.0 : 1.0};
    if (has(3)) options.addend = has(4) ? square : row;
    if (has(5)) options.bias = row;
    options.sum_batch = has(6);
    const Layout c(has(7) ? DType::f32 : DType::bf16, {has(0) || has(6) ? 1 : 4, 4, 4});
    const Tensor actual(c);
    const Tensor expected(c);
    const ConstView b = has(8) ? square.transposed() : square;
    matmul(has(9) ? a.transposed() : a, b, actual, options);
    reference_matmul(has(9) ? a.transposed() : a, b, expected, options);
    ASSERT_TRUE(same_bits(actual, expected)) << "call " << call;
  }
}

TEST(RecentPlans, HideNoError) {
  const Tensor a(Layout(DType::f32, {2, 3, 3}));
  const Tensor c(Layout(DType::f32, {3, 3}));
  const auto error = [&](const Options& options) {
    return error_of([&] { matmul(a, a, c, options); });
  };
  EXPECT_EQ(error({.sum_batch = true}), "no error");
  EXPECT_THAT(error({}), testing::HasSubstr("C is 3x3, but"));
  EXPECT_THAT(error({.sum_batch = true, .strategy = Strategy::k_zero}),
              testing::HasSubstr("K is 6"));
  EXPECT_THAT(error({.sum_batch = true, .ascend = {.b_nz = true}}), testing::HasSubstr("NZ"));
  EXPECT_THAT(error_of([&] {
                matmul({nullptr, a.view()}, a, c, {.sum_batch = true});
              }),
              testing::HasSubstr("its data is null"));
}

TEST(Memory, ScratchIsReusedBetweenCalls) {
  const Shared product(100, 300);
  ASSERT_TRUE(product.runs_right());
  const auto kept = [] {
    const cpu::TeamScratch scratch(0);
    return std::span(scratch.data(), scratch.size());
  };
  const std::span<char> first = kept();
  std::ranges::fill(first, 'x');
  ASSERT_TRUE(product.runs_right());
  ASSERT_EQ(kept().data(), first.data());
  EXPECT_LT(std::ranges::count(first, 'x'), first.size());
}

TEST(Memory, ALoneThreadHoldsOnlyItsOwnShare) {
  const Tensor a(Layout(DType::f32, {100, 1 << 15}, {0, 1}));
  const Tensor c(Layout(DType::f32, {100, 100}));
  const Plan plan(a.view(), a.view().transposed(), c.view(),
                  {.threads = 8, .strategy = Strategy::stream_k});
  ASSERT_EQ(plan.threads(), 8);
  const Record record = plan.record();
  const auto share =
      std::get<std::int64_t>(std::ranges::find(record, "scratch_bytes", &Field::name)->value);
  // In a new thread, whose store is empty.
  std::jthread([&] {
#pragma omp parallel num_threads(2)
#pragma omp master
    plan.run(a.view().data, a.view().data, c.view().data);
    EXPECT_EQ(cpu::TeamScratch(0).size(), share);
  });
}

TEST_F(Callers, FromADestructorWhileTheThreadExits) {
  struct AtExit {
    std::function<void()> call;
    ~AtExit() { call(); }
  };
  int right = 0;
  std::jthread([&] {
    // Made before the thread's scratch, and so destroyed after it.
    thread_local const AtExit last{[&] { right += run_right() ? 1 : 0; }};
    last.call();
  }).join();
  EXPECT_EQ(right, 2);
}

TEST(Memory, NoRoomToCopyAnOverlappingOutputIsAnError) {
  constexpr std::int64_t kSide = std::int64_t{1} << 27;
  float value = 7;
  try {
    matmul({&value, {kSide, 1}, {0, 0}}, {&value, {1, kSide}, {0, 0}}, {&value, {kSide, kSide}});
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
    EXPECT_THAT(error.what(), testing::HasSubstr("a copy of C"));
  }
  EXPECT_EQ(value, 7);
}

}  // namespace
}  // namespace batchmm::test
