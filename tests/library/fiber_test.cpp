#include "ascend/model/fiber.hpp"

#include <gtest/gtest.h>

#include <cfenv>
#include <cstdint>
#include <stdexcept>

namespace batchmm::test {
namespace {

using ascend::model::Fiber;

// Keeps more values alive across `interrupt` than there are registers for a callee to preserve.
double churn(std::uint64_t seed, const std::function<void()>& interrupt) {
  std::uint64_t whole[12];
  double real[12];
#pragma GCC unroll 12
  for (int i = 0; i < 12; ++i) real[i] = static_cast<double>(whole[i] = seed + i);
  for (int round = 0; round < 5; ++round) {
    interrupt();
#pragma GCC unroll 12
    for (int i = 0; i < 12; ++i) {
      whole[i] = (whole[i] * 31 + whole[(i + 1) % 12]) % 1009;
      real[i] += real[(i + 1) % 12] + static_cast<double>(whole[i]);
    }
  }
  return real[11];
}

TEST(Fibers, BothSidesKeepTheirValues) {
  double inside = 0;
  std::function<void()> body;
  Fiber fiber(body);
  body = [&] { inside = churn(1, [&] { fiber.pause(); }); };
  EXPECT_EQ(churn(100, [&] { fiber.resume(); }), churn(100, [] {}));
  EXPECT_FALSE(fiber.ended());
  fiber.resume();
  EXPECT_TRUE(fiber.ended());
  EXPECT_EQ(inside, churn(1, [] {}));
}

TEST(Fibers, BothSidesKeepTheirRoundingModes) {
  const auto rounds_up = [] {
    const volatile float tiny = 0x1p-30F;
    return 1 + tiny > 1 && std::fegetround() == FE_UPWARD;
  };
  std::function<void()> body;
  Fiber fiber(body);
  body = [&] {
    std::fesetround(FE_UPWARD);
    fiber.pause();
    EXPECT_TRUE(rounds_up());
  };
  fiber.resume();
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  fiber.resume();
  EXPECT_TRUE(fiber.ended());
}

TEST(Fibers, StartOnAnAlignedStackAndPassOnWhatIsThrown) {
  const std::function<void()> body = [] {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) % 16, 0);
    throw std::range_error("from the fiber");
  };
  Fiber fiber(body);
  EXPECT_THROW(fiber.resume(), std::range_error);
}

}  // namespace
}  // namespace batchmm::test
