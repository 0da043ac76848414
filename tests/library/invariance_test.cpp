// The promise as a user meets it: batch size, M, N, layout and thread count change no bit.
#include <set>

#include "support/oracle.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

BATCHMM_TEST_EACH_DTYPE(SameBits);

// The last `shape` elements along each axis.
View corner(const View& view, const Dims& shape) {
  Dims first = shape;
  for (int axis = 0; axis < shape.size(); ++axis) first[axis] = view.shape[axis] - shape[axis];
  return {static_cast<char*>(view.data) + offset_of(view, first) * size_of(view.dtype),
          Layout(view.dtype, shape, view.strides)};
}

struct Product {
  Product(DType dtype, std::int64_t batch, std::int64_t m, std::int64_t n, std::int64_t k,
          Random& random)
      : a(Layout(dtype, {batch, m, k})),
        b(column_major(dtype, {batch, k, n})),
        c(Layout(dtype, {batch, m, n})) {
    a.randomize(random);
    matmul(a, b.randomize(random), c, {.threads = 1});
  }
  Tensor a, b, c;
};

TEST_P(SameBits, AloneOrInAnyBatch) {
  std::set<Strategy> strategies;
  for (const std::int64_t k : {1, 3, 64, 700, 4500}) {
    const std::int64_t deep_batch = thinning() > 1 ? 1 : 3;
    const Product whole(dtype, k > 64 ? deep_batch : 40, 150, 140, k, random);
    for (const std::int64_t batch : {std::int64_t{1}, whole.c.view().shape[0]}) {
      for (const std::int64_t m : {1, 3, 20, 150}) {
        for (const std::int64_t n : {1, 3, 20, 140}) {
          const View a = corner(whole.a, {batch, m, k});
          const View b = corner(whole.b, {batch, k, n});
          const Tensor c(Layout(dtype, {batch, m, n}));
          const Plan plan(a, b, c.view());
          strategies.insert(plan.strategy());
          if (k > 3 && is_thinned_out()) continue;
          matmul(a, b, c);
          ASSERT_TRUE(same_bits(c, corner(whole.c, {batch, m, n}))) << plan.explain();
        }
      }
    }
  }
  EXPECT_GE(strategies.size(), 6);
}

TEST_P(SameBits, InAnyLayout) {
  for (const std::int64_t side : {3, 33}) {
    for (const std::int64_t k : {5, 301}) {
      const Product dense(dtype, 5, side, side + 1, k, random);
      for (int trial = 0; trial < 40; ++trial) {
        if (trial > 3 && is_thinned_out()) continue;
        const auto scramble = [&](const View& view) {
          return Tensor(scrambled(dtype, view.shape, false, random));
        };
        Tensor a = scramble(dense.a);
        Tensor b = scramble(dense.b);
        const Tensor c = scramble(dense.c);
        matmul(a.copy_values(dense.a), b.copy_values(dense.b), c);
        ASSERT_TRUE(same_bits(c, dense.c));
      }
    }
  }
}

TEST_P(SameBits, OnAnyNumberOfThreads) {
  for (const Product& serial :
       {Product(dtype, 3, 200, 150, 300, random), Product(dtype, 1, 12, 17, 70000, random),
        Product(dtype, 1, 2, 1, 400000, random), Product(dtype, 30001, 3, 3, 3, random)}) {
    for (const int threads : {2, 3, 7, 16}) {
      if (threads != 3 && is_thinned_out()) continue;
      const Tensor c(serial.c.view());
      const Plan plan(serial.a.view(), serial.b.view(), c.view(), {.threads = threads});
      ASSERT_GT(plan.threads(), 1);
      plan.run(serial.a.view().data, serial.b.view().data, c.view().data);
      ASSERT_TRUE(same_bits(c, serial.c)) << plan.explain();
    }
  }
}

TEST_P(SameBits, SummedBatchIsOneLongK) {
  constexpr std::int64_t kBatch = 130;
  constexpr std::int64_t kDepth = 37;
  Tensor a(Layout(dtype, {9, kBatch * kDepth}));
  Tensor b(Layout(dtype, {kBatch * kDepth, 21}));
  const Tensor long_k(Layout(dtype, {9, 21}));
  a.randomize(random);
  matmul(a, b.randomize(random), long_k);

  Tensor batched_a(Layout(dtype, {kBatch, 9, kDepth}));
  batched_a.copy_values(
      {a.view().data, Layout(dtype, {kBatch, 9, kDepth}, {kDepth, kBatch * kDepth, 1})});
  const Tensor summed(long_k.view());
  matmul(batched_a, {b.view().data, Layout(dtype, {kBatch, kDepth, 21})}, summed,
         {.sum_batch = true});
  EXPECT_TRUE(same_bits(summed, long_k));
}

}  // namespace
}  // namespace batchmm::test
