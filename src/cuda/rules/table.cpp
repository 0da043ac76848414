// The priority table. A strategy is worthwhile unless a later one is estimated to be faster.
#include <algorithm>
#include <cmath>

#include "cuda/plan.hpp"
#include "cuda/rules/costs.hpp"
#include "cuda/rules/offers.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

using enum Strategy;

// Kernels count their steps in 32 bits. A step covers at least 16 of the innermost K, or all of it.
constexpr std::int64_t kMaxSteps = INT32_MAX;

Offer offer_elementwise(const Context& context, Source source) {
  const Tiling tiling = elementwise_tiling(context.product, source, context.gpu);
  if (source == Source::zero) return {std::nullopt, tiling, 0};
  return {std::nullopt, tiling, estimate(context, tiling, Geometry(context.product, tiling))};
}

Offer make_offer(const Context& context, Strategy strategy) {
  const std::int64_t depth = context.product.depth;
  if (!context.has_products()) {
    if (strategy == k_zero || strategy == base) return offer_elementwise(context, Source::zero);
    return {because("there is nothing to sum")};
  }
  const std::int64_t k = context.product.inner_k().extent;
  if (depth / k * ceil_div(k, 16) > kMaxSteps && strategy != base)
    return {because("K = {} takes too many steps", depth)};
  switch (strategy) {
    case k_zero: return {because("K is {}, not 0", depth)};
    case to_mul:
      return depth == 1 ? offer_elementwise(context, Source::product)
                        : Offer{because("K is {}, not 1", depth)};
    case stream_k: return offer_stream_k(context);
    case merge_batch: return offer_merge_batch(context);
    case iter_batch_broadcast: return offer_iter_batch_broadcast(context);
    case iter_batch: return offer_iter_batch(context);
    case a_full_load: return offer_full_load(context, kA);
    case b_full_load: return offer_full_load(context, kB);
    case base:
      return {std::nullopt, {}, estimate(context, BlasCalls(context.product, context.gpu))};
    default: return {};
  }
}

/// Makes each strategy's offer once, when the walk first asks for it.
class Offers {
 public:
  explicit Offers(const Context& context) : context_(context) {}

  const Offer& operator[](Strategy strategy) const {
    std::optional<Offer>& offer = made_.at(static_cast<std::size_t>(strategy));
    if (!offer) offer = make_offer(context_, strategy);
    return *offer;
  }

  [[nodiscard]] Objection later_is_faster(Strategy strategy) const {
    double best = std::numeric_limits<double>::infinity();
    for (int later = static_cast<int>(strategy) + 1; later < kStrategyCount; ++later)
      best = std::min(best, (*this)[Strategy(later)].cycles);
    const double cycles = (*this)[strategy].cycles;
    if (cycles <= best) return std::nullopt;
    return because("an estimated {}% slower than a later one",
                   std::ceil(std::min(100 * (cycles / best - 1), 1e9)));
  }

 private:
  const Context& context_;
  mutable std::array<std::optional<Offer>, kStrategyCount> made_;
};

template <Strategy kStrategy>
constexpr Rule<Offers, Tiling> kRule{
    kStrategy, [](const Offers& offers) { return offers[kStrategy].cannot; },
    [](const Offers& offers) { return offers.later_is_faster(kStrategy); },
    [](const Offers& offers) { return offers[kStrategy].tiling; }};

// iter_batch_basic and asw_basic have no kernels here: a GPU always copies its operands to shared
// memory, and cuBLAS has the large tiles.
constexpr std::array kPriorityTable{&kRule<k_zero>,
                                    &kRule<to_mul>,
                                    &kRule<stream_k>,
                                    &kRule<merge_batch>,
                                    &kRule<iter_batch_broadcast>,
                                    &kRule<iter_batch>,
                                    &kRule<a_full_load>,
                                    &kRule<b_full_load>,
                                    &kRule<base>};

// An item takes its matrices along the innermost batch axis. If that cannot fill one, the longest
// axis does better, even out of memory's order.
Canonical grouped(const Problem& problem) {
  constexpr double kLeastItemElements = 4096;
  if (const DType dtype = problem.arithmetic.dtype[kA]; is_integer(dtype)) {
    throw Error(ErrorCode::unsupported,
                concat("target cuda multiplies f32, f64, bf16 and f16, not ", name(dtype)));
  }
  Canonical product(problem);
  const auto m = static_cast<double>(product.m.extent);
  const auto n = static_cast<double>(product.n.extent);
  if (product.inner_batch().extent * ((m + n) * product.depth + m * n) < kLeastItemElements) {
    Axis* longest = std::ranges::max_element(product.batch, {}, &Axis::extent);
    std::rotate(longest, longest + 1, product.batch.end());
  }
  return product;
}

}  // namespace

Plan::Plan(const Problem& problem, const Gpu& gpu, bool may_use_tf32,
           std::optional<Strategy> forced)
    : gpu(gpu), product(grouped(problem)) {
  const Context context{product, gpu, may_use_tf32 && product.dtype() == DType::f32};
  tiling = walk<Offers, Tiling>(kPriorityTable, Offers(context), forced, choice);
  if (choice.strategy == Strategy::base && context.has_products()) {
    blas = std::make_shared<const BlasCalls>(product, gpu);
    tf32 = context.tf32;
  }
}

}  // namespace batchmm::cuda
