#include "product.hpp"

#include "profile_log.hpp"
#include "target.hpp"

namespace batchmm::aclnn {
namespace {

enum CubeMathType { kKeepDtype, kAllowDownPrecision, kUseF16, kUseHf32, kUseF32Add };

DType compute_type(const Product& product) {
  const DType a = product.a.layout.dtype;
  if (a == product.b.layout.dtype && a != DType::f32) return a;
  return product.cube_math_type == kUseF16 ? DType::f16 : DType::f32;
}

Place unpacked(Executor& executor, const Operand& nz) {
  Place plain = executor.scratch(dense_like(nz.layout, nz.layout.dtype));
  executor.then([from = static_cast<const Place&>(nz), plain](const Run& at) {
    from_nz(at(from), at.view(plain));
  });
  return plain;
}

}  // namespace

Plan plan_and_log(Executor& executor, Options options,
                  const std::function<Plan(const Options&)>& make_plan) {
  if (is_profiling()) {
    Options on_chip = options;
    on_chip.target = modelled_chip();
    try {
      executor.profile_row = profile_row(executor.operation, make_plan(on_chip));
    } catch (const Error& error) {
      // The CPU takes products that the chip does not, and those have no row.
      if (error.code() != ErrorCode::unsupported) throw;
    }
  }
  options.target = target();
  options.ascend.b_nz &= options.target != kCpu;
  return make_plan(options);
}

void add_steps(Executor& executor, const Product& product) {
  const int mode = product.cube_math_type;  // NOLINT(bugprone-signed-char-misuse): it is a number
  if (mode < kKeepDtype || mode > kUseF32Add)
    refuse("cubeMathType is ", mode, ", but must be from 0 to 4");
  const Operand& out = product.out;
  if (out.empty()) return;

  // Sums are f32, and whatever is not f32 or the compute type goes through f32, to be rounded once.
  const DType compute = compute_type(product);
  const auto beside_product = [&](DType dtype) { return dtype == compute ? dtype : DType::f32; };
  Options options{.alpha = product.alpha, .sum_batch = product.sums_batch};
  options.ascend.hf32 = compute == DType::f32 && (mode == kAllowDownPrecision || mode == kUseHf32);

  // An empty sum is a product with K = 0, and no alpha makes it a NaN.
  Place a{{compute, out.shape()}, nullptr, 0};
  a.layout.shape.from_end(1) = 0;
  Place b{{compute, {0, out.shape().from_end(1)}}, nullptr, 0};
  if (product.reads_operands && !product.a.empty() && !product.b.empty()) {
    executor.uses(product.a);
    executor.uses(product.b);
    options.ascend.b_nz = product.b.is_nz() && product.b.layout.dtype == compute;
    const bool unpacks = product.b.is_nz() && (!options.ascend.b_nz || target() == kCpu);
    a = executor.as(compute, product.a);
    b = executor.as(compute, unpacks ? unpacked(executor, product.b) : Place(product.b));
  } else {
    options.alpha = 1;
  }

  std::optional<Place> addend;
  if (product.addend != nullptr) {
    executor.uses(*product.addend);
    addend = executor.as(beside_product(product.addend->layout.dtype), *product.addend);
    options.addend = ConstView(nullptr, addend->layout);
    options.beta = product.beta;
  }

  executor.uses(out);
  const bool directly = beside_product(out.layout.dtype) == out.layout.dtype;
  const Place c = directly ? Place(out) : executor.scratch(dense_like(out.layout, DType::f32));
  const Plan plan = plan_and_log(executor, options, [&](const Options& final) {
    return Plan(a.layout, b.layout, c.layout, final);
  });
  executor.then([=](const Run& at) {
    plan.run(at(a), at(b), at(c), {.addend = addend ? at(*addend) : nullptr});
  });
  if (!directly) executor.copy(c, out);
}

}  // namespace batchmm::aclnn
