// Plans for the largest products that are accepted. Nothing is run. UBSan sees what overflows.
#include <gmock/gmock.h>

#include "report/cpu_plan.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::HasSubstr;

constexpr int kMaxWorkBits = 58;

// Two batch extents, then M, N and K, each near a power of two. A few take nearly all the bits.
std::array<std::int64_t, 5> extreme_extents(Random& random) {
  std::array<std::int64_t, 5> bits{};
  std::int64_t left = kMaxWorkBits - (draw(random, 0, 3) == 0 ? draw(random, 0, 30) : 0);
  for (std::int64_t parts = draw(random, 1, 5); parts > 0; --parts) {
    const std::int64_t most = draw(random, 0, 1) == 0 ? left : std::min<std::int64_t>(left, 8);
    const std::int64_t part = parts == 1 ? left : draw(random, 0, most);
    bits[draw(random, 0, 4)] += part;
    left -= part;
  }
  for (std::int64_t& extent : bits) {
    const std::int64_t near = draw(random, 0, 1) == 0 ? 0 : draw(random, -1, 1);
    extent = extent == 0 && draw(random, 0, 7) != 0 ? 1 : (std::int64_t{1} << extent) + near;
  }
  return bits;
}

// Dense in any order of its axes, but some of an input's have stride 0, and one may reach far.
Layout extreme_layout(DType dtype, const Dims& shape, bool is_input, Random& random) {
  std::array order{3, 2, 1, 0};
  for (std::int64_t swaps = draw(random, 0, 2); swaps > 0; --swaps) {
    const std::int64_t first = draw(random, 0, 3);
    std::swap(order[first], order[draw(random, 0, 3)]);
  }
  Layout layout(dtype, shape);
  const std::int64_t repeating = is_input ? draw(random, 0, 2) : 0;
  std::int64_t stride = 1;
  for (const int axis : order) {
    const std::int64_t extent = std::max<std::int64_t>(shape[axis], 1);
    layout.strides[axis] = draw(random, 0, 1) < repeating ? 0 : stride;
    if (layout.strides[axis] != 0) stride *= extent;
    if (axis == order.back() && draw(random, 0, 3) == 0) {
      const std::int64_t room = (std::int64_t{1} << 60) / size_of(dtype) - stride;
      layout.strides[axis] = room / std::max<std::int64_t>(extent - 1, 1);
    }
    if (draw(random, 0, 15) == 0) layout.strides[axis] *= -1;
  }
  return layout;
}

struct Extreme {
  Layout a, b, c;
  Options options;
};

Extreme extreme_product(Random& random) {
  const DType dtype = draw(random, 0, 15) == 0 ? DType::i8 : kDTypes[draw(random, 0, 3)];
  const auto [outer, inner, m, n, k] = extreme_extents(random);
  std::array<Dims, 3> shapes{{{outer, inner, m, k}, {outer, inner, k, n}, {outer, inner, m, n}}};
  Options options;
  for (const int level : {0, 1}) {
    if (draw(random, 0, 1) == 0) shapes[draw(random, kA, kB)][level] = 1;
    if (draw(random, 0, 2) != 0) continue;
    shapes[kC][level] = 1;
    options.sum_batch = true;
  }
  options.alpha = draw(random, 0, 3) == 0 ? 2 : 1;
  if (draw(random, 0, 3) == 0) options.bias = ConstView(nullptr, Layout(dtype, {n}));
  return {extreme_layout(dtype, shapes[kA], true, random),
          extreme_layout(dtype, shapes[kB], true, random),
          extreme_layout(dtype, shapes[kC], false, random), options};
}

// Calls `plan` with the planner's own choice and with each strategy forced, which may be refused.
void for_each_extreme(const auto& plan) {
  Random random(1);
  int planned = 0;
  for (int trial = 0; trial < 500; ++trial) {
    Extreme product = extreme_product(random);
    for (int forced = -1; forced < kStrategyCount; ++forced) {
      if (forced >= 0) product.options.strategy = static_cast<Strategy>(forced);
      planned += error_of([&] { plan(product, random); }) == "no error" ? 1 : 0;
    }
  }
  EXPECT_GT(planned, 0);
}

TEST(Extremes, ScratchStaysWithinItsLimit) {
  for_each_extreme([](const Extreme& product, Random& random) {
    const Problem problem(product.a, product.b, product.c, product.options);
    const auto isa = static_cast<cpu::Isa>(draw(random, 0, static_cast<int>(cpu::Isa::neon)));
    const auto threads = static_cast<int>(draw(random, 1, 1 << draw(random, 0, 10)));
    const cpu::Plan plan(problem, usual_machine(isa, threads), product.options.strategy);
    EXPECT_LE(plan.buffers.bytes, cpu::kMaxScratchBytes) << report::explain(problem, plan);
  });
}

TEST(Extremes, EveryTargetExplainsItsPlan) {
  for (const std::string& target : targets()) {
    SCOPED_TRACE(target);
    for_each_extreme([&](Extreme product, Random& /*random*/) {
      product.options.target = target;
      const Plan plan(product.a, product.b, product.c, product.options);
      EXPECT_THAT(plan.explain(), HasSubstr(name(plan.strategy())));
    });
  }
}

// A and B are small, but the sum over their batches is as long as the limit allows, or longer.
TEST(Extremes, ASummedBatchCountsAsWork) {
  constexpr std::int64_t kSide = std::int64_t{1} << kMaxWorkBits / 2;
  const auto refusal = [](std::int64_t side) {
    const Layout a(DType::f64, {side, 1, 1, 1});
    const Layout b(DType::f64, {kSide, 1, 1});
    return error_of([&] { Plan(a, b, {DType::f64, {1, 1}}, {.sum_batch = true}); });
  };
  EXPECT_EQ(refusal(kSide), "no error");
  EXPECT_THAT(refusal(kSide + 1), HasSubstr("takes more than 2^58 multiply-adds"));
}

}  // namespace
}  // namespace batchmm::test
