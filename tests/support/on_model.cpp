#include "support/on_model.hpp"

#include <algorithm>

#include "support/oracle.hpp"
#include "support/reference.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

// Above this many products the cpu target stands in for the reference, which it equals bit for bit.
constexpr std::int64_t kReferenceProducts = 200'000;

// None is 0, whose sign would depend on the order of operations.
Tensor whole_numbers(const Layout& layout, Random& random) {
  constexpr std::array kValues{-3.0, -2.0, -1.0, 1.0, 2.0, 3.0, 1.0, -1.0};
  Tensor tensor(layout);
  if (std::ssize(tensor.bytes()) != layout.size() * size_of(layout.dtype)) {
    for_each_index(layout.shape, [&](const Dims& index) {
      set(tensor, index, kValues[random() % kValues.size()]);
    });
    return tensor;
  }
  visit(layout.dtype, [&]<class T>(T /*zero*/) {
    std::array<T, kValues.size()> values{};
    std::ranges::transform(kValues, values.begin(),
                           [](double value) { return static_cast<T>(value); });
    std::uint64_t bits = 0;
    for (T& element : std::span(reinterpret_cast<T*>(tensor.bytes().data()), layout.size())) {
      if (bits < values.size()) bits = random();
      element = values[bits % values.size()];
      bits /= values.size();
    }
  });
  return tensor;
}

}  // namespace

testing::AssertionResult runs_exactly(const Layout& a, const Layout& b, const Layout& c,
                                      Options options, Random& random) {
  if (is_thinned_out()) return testing::AssertionSuccess();
  const Tensor left = whole_numbers(a, random);
  const Tensor right = whole_numbers(b, random);
  std::vector<Tensor> terms;
  for (std::optional<ConstView>* term : {&options.addend, &options.bias}) {
    if (*term) *term = terms.emplace_back(whole_numbers(**term, random));
  }
  const Options plain{.alpha = options.alpha,
                      .beta = options.beta,
                      .addend = options.addend,
                      .bias = options.bias,
                      .sum_batch = options.sum_batch};
  const Tensor expected(c);
  const bool is_small =
      Layout(c.dtype, product_shape(a.shape, b.shape)).size() * (a.shape.from_end(1) + 8) <=
      kReferenceProducts;
  is_small ? reference_matmul(left, right, expected, plain) : matmul(left, right, expected, plain);

  std::vector<float> nz(options.ascend.b_nz ? nz_bytes(b) / sizeof(float) : 0);
  if (options.ascend.b_nz) to_nz(right, nz.data());
  const Tensor actual(c);
  const Plan plan(a, b, c, options);
  const std::string error = error_of([&] {
    plan.run(left.view().data, options.ascend.b_nz ? nz.data() : right.view().data,
             actual.view().data,
             {options.addend ? options.addend->data : nullptr,
              options.bias ? options.bias->data : nullptr});
  });
  if (error != "no error") return testing::AssertionFailure() << error << '\n' << plan.explain();
  if (std::ranges::equal(actual.bytes(), expected.bytes())) return testing::AssertionSuccess();
  const testing::AssertionResult elements = same_bits(actual, expected);
  return testing::AssertionFailure()
         << (elements ? "a gap of C was written" : elements.message()) << '\n'
         << plan.explain();
}

}  // namespace batchmm::test
