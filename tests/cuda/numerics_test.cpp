// What docs/cuda.md promises of the arithmetic, on every strategy.
#include <algorithm>
#include <cmath>
#include <set>

#include "product.hpp"
#include "support/float_mode.hpp"
#include "support/non_finite.hpp"

namespace batchmm::test {
namespace {

// Between them these reach every strategy, with tails in M, N and K.
template <class Function>
void for_each_shape(DType dtype, const Function& function) {
  for (const std::int64_t k : {1, 3, 37, 300}) {
    Shapes shapes = shapes_of(dtype, {3, 5, k}, {k == 37 ? 1 : 3, k, 19});
    // Stored so, a shared B's batch does not fold into M.
    if (k == 37) shapes.a = column_major(dtype, shapes.a.shape);
    function(shapes);
  }
}

const Test kNonFinite("numerics.a_nan_or_infinity_stays_in_its_row_and_column", [] {
  Random random(31);
  for (const DType dtype : kDTypes) {
    for_each_shape(dtype, [&](const Shapes& shapes) {
      Product product(shapes, random);
      const std::int64_t last = shapes.a.shape.from_end(1) - 1;
      set(product.a.host, {0, 4, last}, kNan);
      set(product.a.host, {1, 2, 0}, kInf);
      set(product.b.host, {2, last, 18}, -kInf);
      product.require_all_strategies_exact();
    });
  }
});

const Test kZeroFactors("numerics.beta_0_reads_no_addend_and_alpha_0_is_no_shortcut", [] {
  Random random(32);
  for (const DType dtype : kDTypes) {
    for_each_shape(dtype, [&](Shapes shapes) {
      shapes.addend = shapes.c;
      for (const double alpha : {0, 2}) {
        shapes.options = {.alpha = alpha, .beta = alpha == 0 ? 1.0 : 0.0};
        Product product(shapes, random);
        alpha == 0 ? set(product.a.host, {1, 1, 0}, kInf) : void(product.addend->host.fill(kNan));
        product.require_all_strategies_exact();
      }
    });
  }
});

const Test kWideSums("numerics.16_bit_inputs_are_summed_in_f32_and_rounded_once", [] {
  Random random(33);
  for (const DType dtype : {DType::bf16, DType::f16}) {
    for (const DType bias : {dtype, DType::f32}) {
      // Rounded before the bias, 2305 would lose its last unit, in either type.
      Shapes shapes = shapes_of(dtype, {2, 3, 2305}, {2, 2305, 8});
      shapes.bias = Layout(bias, {8});
      Product product(shapes, random);
      product.a.host.fill(1);
      product.b.host.fill(1);
      product.bias->host.fill(-2304);
      product.for_each_strategy([&](const cuda::Plan& plan) {
        product.require_exact(plan);
        require(get(product.c.host, {1, 2, 7}) == 1);
      });
    }
  }
});

const Test kF16Range("numerics.f16_overflows_and_keeps_its_subnormals", [] {
  Random random(34);
  for_each_shape(DType::f16, [&](const Shapes& shapes) {
    for (const double value : {0x1p-24, 60000.0}) {
      Product product(shapes, random);
      product.a.host.fill(value);
      product.b.host.fill(2);
      const double sum = value > 1 ? kInf : 2 * value * shapes.a.shape[2];
      product.for_each_strategy([&](const cuda::Plan& plan) {
        product.require_exact(plan);
        require(get(product.c.host, {0, 0, 0}) == sum);
      });
    }
  });
});

const Test kFullF32("numerics.f32_means_f32_unless_tf32_is_allowed", [] {
  Random random(35);
  Shapes shapes = shapes_of(DType::f32, {2, 64, 64}, {2, 64, 64});
  for (const bool tf32 : {false, true}) {
    shapes.options.cuda.tf32 = tf32;
    Product product(shapes, random);
    product.a.host.fill(1 + 0x1p-14);
    product.b.host.fill(1);
    product.for_each_strategy([&](const cuda::Plan& plan) {
      require(plan.tf32 == (tf32 && plan.blas));
      const double sum = get(product.c.host, {1, 63, 63});
      require(sum == 64 + 0x1p-8 || (plan.tf32 && sum == 64),
              std::string(name(plan.choice.strategy)));
    });
  }
});

const Test kRealNumbers("numerics.sums_keep_their_bound_and_their_bits", [] {
  Random random(36);
  for (const DType dtype : kDTypes) {
    for_each_shape(dtype, [&](Shapes shapes) {
      if (size_of(dtype) == 2) shapes.c.dtype = DType::f32;
      Product product(shapes, random);
      product.a.host.randomize(random);
      product.b.host.randomize(random);
      product.for_each_strategy([&](const cuda::Plan& plan) {
        const long double unit = dtype == DType::f64 ? 0x1p-52 : 0x1p-23;
        for_each_index(shapes.c.shape, [&](const Dims& at) {
          long double sum = 0;
          long double magnitude = 0;
          for (std::int64_t k = 0; k < plan.product.depth; ++k) {
            const long double term = 1.0L * get(product.a.host, {at[0], at[1], k}) *
                                     get(product.b.host, {at[0], k, at[2]});
            sum += term;
            magnitude += std::abs(term);
          }
          require(std::abs(get(product.c.host, at) - sum) <=
                  (plan.sum_depth() + 1) * unit * magnitude);
        });
        const std::vector first(product.c.host.bytes().begin(), product.c.host.bytes().end());
        product.run(plan);
        require(std::ranges::equal(first, product.c.host.bytes()));
      });
    });
  }
});

const Test kFloatMode("numerics.the_callers_rounding_mode_does_not_round_alpha", [] {
  Random random(38);
  for_each_shape(DType::f32, [&](Shapes shapes) {
    shapes.options.alpha = 0.7;
    Product product(shapes, random);
    for (const cuda::Plan& plan : product.forced_plans()) {
      const Strategy strategy = plan.choice.strategy;
      product.run([&] {
        const std::uint64_t usual = float_mode();
        set_float_mode(kOddMode);
        matmul(product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu(),
               product.gpu_options(strategy));
        const std::uint64_t after = float_mode();
        set_float_mode(usual);
        require(after == kOddMode);
      });
      product.require_exact(concat(name(strategy), '\n'));
    }
  });
});

const Test kOverlap("numerics.c_may_be_an_input", [] {
  Random random(37);
  std::set<Strategy> seen;
  for (const auto& [a, b] : {std::pair<Dims, Dims>{{3, 40, 40}, {3, 40, 40}},
                             {{2, 3, 8, 8}, {2, 1, 8, 8}},
                             {{3, 40, 1}, {3, 1, 1}},
                             {{3, 8, 0}, {3, 0, 8}}}) {
    Shapes shapes = shapes_of(DType::f32, a, b);
    shapes.addend = shapes.c;
    shapes.options.beta = 2;
    for (int which = 0; which < 4; ++which) {
      Product product(shapes, random);
      // The last is the addend's transpose, which no order of reading and writing would save.
      const Mirrored& shared = which == 0 ? product.a : which == 1 ? product.b : *product.addend;
      const View input = which == 3 ? shared.host.view().transposed() : shared.host.view();
      if (input.shape != shapes.c.shape) continue;
      if (which == 3) product.options.addend = input;
      for (const cuda::Plan& plan : product.forced_plans()) {
        const Strategy strategy = plan.choice.strategy;
        Options options = product.gpu_options(strategy);
        if (which == 3) options.addend = shared.on_gpu().transposed();
        product.run([&] {
          matmul(product.a.on_gpu(), product.b.on_gpu(), shared.on_gpu(), options);
          copy(product.c.on_gpu().data, shared.on_gpu().data, shared.host.bytes().size(),
               product.stream);
        });
        product.require_exact(concat(name(strategy), ", case ", which, '\n'));
        seen.insert(strategy);
      }
    }
  }
  // A GPU has neither iter_batch_basic nor asw_basic.
  require(seen.size() == kStrategyCount - 2, concat(seen.size(), " strategies ran"));
});

}  // namespace
}  // namespace batchmm::test
