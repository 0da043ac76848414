// Every strategy against the reference, on numbers whose sums are exact in any order.
#include <algorithm>
#include <set>

#include "plan/indexing.hpp"
#include "product.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

using cuda::Kernel;

template <class T>
T pick(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[draw(random, 0, std::ssize(choices) - 1)];
}

bool one_in(Random& random, int chances) { return draw(random, 1, chances) == 1; }

std::int64_t draw_extent(Random& random, std::int64_t most) {
  if (one_in(random, 3))
    return std::min(most, pick<std::int64_t>(random, {1, 4, 8, 16, 32, 48, 64}));
  return draw(random, 1, one_in(random, 2) ? std::min<std::int64_t>(most, 9) : most);
}

// Broadcast and summed batch axes, every epilogue, any strides and any alignment.
Shapes draw_shapes(DType dtype, Random& random, std::int64_t k) {
  const std::int64_t m = draw_extent(random, 70);
  const std::int64_t n = draw_extent(random, 70);
  Options options{.alpha = pick(random, {1.0, 1.0, -2.0, 0.5}), .sum_batch = one_in(random, 5)};
  Dims a, b, c, addend, bias;
  std::int64_t room = 200'000 / (m * n * (k + 8));
  for (auto axes = draw(random, 0, 3); axes > 0; --axes) {
    const std::int64_t extent =
        draw(random, 1, std::clamp<std::int64_t>(room, 2, axes > 1 ? 4 : 70));
    const std::int64_t shared = draw(random, 0, 4);
    room /= extent;
    a.push_back(shared == kA ? 1 : extent);
    b.push_back(shared == kB ? 1 : extent);
    c.push_back(options.sum_batch && one_in(random, 2) ? 1 : extent);
    for (Dims* term : {&addend, &bias}) term->push_back(one_in(random, 3) ? 1 : c.from_end(1));
  }
  a.append(std::array{m, k});
  b.append(std::array{k, n});
  c.append(std::array{m, n});
  addend.append(std::array{one_in(random, 4) ? 1 : m, one_in(random, 4) ? 1 : n});
  bias.append(std::array{std::int64_t{1}, n});

  const bool is_tidy = one_in(random, 2);
  const auto lay_out = [&](DType type, const Dims& shape, bool is_input) {
    if (!is_tidy) return scrambled(type, shape, is_input, random);
    return one_in(random, is_input ? 2 : 5) ? column_major(type, shape) : Layout(type, shape);
  };
  const auto wide = [&] { return size_of(dtype) == 2 && one_in(random, 3) ? DType::f32 : dtype; };
  Shapes shapes{lay_out(dtype, a, true), lay_out(dtype, b, true), lay_out(wide(), c, false)};
  if (one_in(random, 3)) {
    shapes.addend = lay_out(wide(), addend, true);
    options.beta = pick(random, {1.0, -0.25, 3.0});
  }
  if (one_in(random, 3)) shapes.bias = lay_out(wide(), bias, true);
  shapes.options = options;
  shapes.shift = one_in(random, 2) ? 0 : draw(random, 1, 7);
  return shapes;
}

const Test kAnyProduct("kernels.any_product_by_every_strategy", [] {
  for (const DType dtype : kDTypes) {
    Random random(static_cast<int>(dtype) + 1);
    std::set<Strategy> seen;
    for (int round = 0; round < 120; ++round) {
      const std::int64_t k = round % 10 < 2 ? round % 10 : draw_extent(random, 150);
      Product product(draw_shapes(dtype, random, k), random);
      for (const Strategy strategy : product.require_all_strategies_exact()) seen.insert(strategy);
    }
    require(seen.size() == 9, "some strategy was never tried");
  }
});

// The planner's estimates may change, so the kernel must be right for what it does not yet choose.
std::optional<cuda::Tiling> draw_tiling(const cuda::Plan& plan, Random& random) {
  using enum Kernel;
  const Canonical& product = plan.product;
  const int size = size_of(product.dtype());
  cuda::Tiling tiling{.kernel = size == 2   ? pick(random, {thread_4x4, warp_16x16, warp_32x32})
                                : size == 4 ? pick(random, {thread_4x4, thread_8x4})
                                            : thread_4x4};
  const cuda::UnitShape unit(tiling.kernel, product);
  const auto part_of = [&](std::int64_t extent) {
    return one_in(random, 2) ? extent : draw_extent(random, extent);
  };
  tiling.rows = part_of(product.m.extent);
  tiling.columns = part_of(product.n.extent);
  tiling.matrices = draw_extent(random, product.inner_batch().extent);
  tiling.chunk = round_up(part_of(product.inner_k().extent), unit.depth);
  tiling.slices = one_in(random, 2) ? 1 : draw(random, 1, tiling.chunk / unit.depth);
  const Operand kept = pick(random, {kA, kB});
  if (one_in(random, 3) && (tiling.matrices == 1 || product.inner_batch().stride[kept] == 0)) {
    tiling.resident = kept;
  } else if (one_in(random, 2)) {
    tiling.splits = draw(random, 1, cuda::Geometry(product, tiling).steps);
  }
  const cuda::Geometry geometry(product, tiling);
  const std::int64_t threads =
      tiling.matrices * tiling.slices * geometry.row_units * geometry.column_units * unit.lanes;
  if (geometry.blocks_together(plan.gpu) == 0 || (geometry.steps > 1 && threads > cuda::kThreads) ||
      geometry.items * geometry.steps > 150 * tiling.splits) {
    return std::nullopt;
  }
  return tiling;
}

const Test kAnyTiling("kernels.any_tiling", [] {
  for (const DType dtype : kDTypes) {
    Random random(static_cast<int>(dtype) + 11);
    for (int round = 0; round < 100 / thinning();) {
      Product product(draw_shapes(dtype, random, draw_extent(random, 150)), random);
      cuda::Plan plan = *product.plan(std::nullopt, 1);
      const std::optional<cuda::Tiling> tiling = draw_tiling(plan, random);
      if (!tiling) continue;
      plan.tiling = *tiling;
      plan.blas = nullptr;
      product.run(plan);
      product.require_exact(plan);
      ++round;
    }
  }
});

const Test kFamilies("kernels.shapes_that_the_strategies_are_for", [] {
  struct Family {
    Dims a, b;
    bool trans_a = false, trans_b = false;
  };
  const std::vector<Family> families{{{900, 3, 3}, {900, 3, 3}},
                                     {{9001, 3}, {3, 3}},
                                     {{3, 3}, {3000, 3, 1}},
                                     {{300, 4, 4}, {300, 4, 1}},
                                     {{20, 64, 1}, {20, 1, 64}},
                                     {{1, 1}, {1, 40003}},
                                     {{2, 4, 16}, {2, 16, 2048}},
                                     {{16, 5000}, {5000, 16}, true},
                                     {{2, 1, 9001}, {2, 9001, 1}},
                                     {{2, 1, 128}, {2, 128, 300}, false, true},
                                     {{2, 4, 1, 300}, {2, 1, 300, 128}},
                                     {{128, 64}, {64, 200}},
                                     {{4, 1, 24, 48}, {1, 5, 48, 24}},
                                     {{197, 33}, {33, 197}, false, true}};
  Random random(21);
  for (const DType dtype : kDTypes) {
    for (const Family& family : families) {
      Shapes shapes = shapes_of(dtype, family.a, family.b);
      if (family.trans_a) shapes.a = column_major(dtype, family.a);
      if (family.trans_b) shapes.b = column_major(dtype, family.b);
      Product(shapes, random).require_all_strategies_exact();
    }
  }
});

const Test kManySplits("kernels.a_whole_gpu_on_one_sum", [] {
  Random random(22);
  Product product(shapes_of(DType::f32, {3, 300'001}, {300'001, 5}), random);
  const cuda::Plan plan = *product.plan(Strategy::stream_k, 132);
  require(plan.tiling.splits > 100);
  product.run(plan);
  product.require_exact(plan);
});

const Test kLongBatch("kernels.batches_beyond_65535", [] {
  Random random(23);
  Product product(shapes_of(DType::f16, {70'001, 2, 1}, {70'001, 1, 2}), random);
  for (const Strategy strategy :
       {Strategy::to_mul, Strategy::merge_batch, Strategy::iter_batch, Strategy::base}) {
    const cuda::Plan plan = *product.plan(strategy);
    product.run(plan);
    product.require_exact(plan);
  }
});

const Test kManyAxes("kernels.the_most_axes", [] {
  Random random(24);
  Dims a, b;
  for (int axis = 0; axis < kMaxRank - 2; ++axis) {
    a.push_back(axis % 10 == 0 ? 2 : 1);
    b.push_back(axis % 10 == 5 ? 2 : 1);
  }
  a.append(std::array<std::int64_t, 2>{2, 3});
  b.append(std::array<std::int64_t, 2>{3, 2});
  Product(shapes_of(DType::f32, a, b), random).require_all_strategies_exact();
});

const Test kEmpty("kernels.empty_outputs", [] {
  Random random(25);
  for (const Dims& a : {Dims{0, 3, 4}, Dims{2, 0, 4}}) {
    Product product(shapes_of(DType::f32, a, {4, 5}), random);
    require(product.require_all_strategies_exact() ==
            std::vector{Strategy::k_zero, Strategy::base});
  }
});

// One axis at a time has a stride above 2^31 elements, in each operand that has that axis.
const Test kFarOffsets("kernels.offsets_beyond_2_to_the_31", [] {
  constexpr std::int64_t kFar = (std::int64_t{1} << 31) + 64;
  constexpr std::int64_t kRoom = 1 << 13;
  const std::shared_ptr<char> memory = gpu_memory((kFar + 3 * kRoom) * sizeof(bf16));
  // Batch, M, K, N; and the axis of A, B and C that each is.
  constexpr int kAxes[4][3] = {{0, 0, 0}, {1, -1, 1}, {2, 1, -1}, {-1, 2, 2}};
  Random random(26);
  for (int far = 0; far < 4; ++far) {
    for (const std::int64_t k : {1, 40}) {
      Dims extents{3, 5, k, 7};
      extents[far] = 2;
      Product product(shapes_of(DType::bf16, {extents[0], extents[1], extents[2]},
                                {extents[0], extents[2], extents[3]}),
                      random);
      const std::array near{product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu()};
      std::array wide = near;
      for (const Operand operand : {kA, kB, kC}) {
        if (kAxes[far][operand] >= 0) wide.at(operand).strides[kAxes[far][operand]] = kFar;
        wide.at(operand).data = memory.get() + operand * kRoom * sizeof(bf16);
      }
      // C lies apart from the inputs, so that neither is copied first.
      const std::shared_ptr<char> c_memory = gpu_memory((kFar + kRoom) * sizeof(bf16));
      wide[kC].data = c_memory.get();
      const auto move = [&](const View& to, const View& from) {
        for_each_index(to.shape, [&](const Dims& index) {
          copy(static_cast<bf16*>(to.data) + offset_of(to, index),
               static_cast<bf16*>(from.data) + offset_of(from, index), sizeof(bf16),
               product.stream);
        });
      };
      for (const Operand input : {kA, kB})
        (input == kA ? product.a : product.b).upload(product.stream);
      move(wide[kA], near[kA]);
      move(wide[kB], near[kB]);
      int ran = 0;
      for (int strategy = 0; strategy < kStrategyCount; ++strategy) {
        std::optional<Plan> plan;
        try {
          plan.emplace(wide[kA], wide[kB], wide[kC], product.gpu_options(Strategy(strategy)));
        } catch (const Error&) {
          continue;
        }
        product.run([&] {
          move(wide[kC], near[kC]);
          plan->run(wide[kA].data, wide[kB].data, wide[kC].data);
          move(near[kC], wide[kC]);
        });
        product.require_exact(plan->explain());
        ++ran;
      }
      require(ran >= 4);
    }
  }
});

}  // namespace
}  // namespace batchmm::test
