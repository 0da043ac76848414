#include "contenders/operands.hpp"

namespace batchmm::bench {
namespace {

cases::Tensor random_tensor(const Layout& layout, std::uint64_t seed) {
  cases::Tensor tensor(layout);
  tensor.fill_random(seed);
  return tensor;
}

}  // namespace

Operands::Operands(const cases::Case& problem, const cases::Layouts& layouts)
    : a(random_tensor(layouts.a, 1)),
      b(random_tensor(layouts.b, 2)),
      c(layouts.c),
      options(cases::options_of(problem, layouts)),
      dtype(problem.dtype),
      m(problem.a.from_end(2)),
      n(problem.b.from_end(1)),
      k(problem.a.from_end(1)) {
  if (layouts.addend) options.addend = addend.emplace(random_tensor(*layouts.addend, 3)).view();
  if (layouts.bias) options.bias = bias.emplace(random_tensor(*layouts.bias, 4)).view();
}

void Operands::require_plain_product() const {
  if (options.alpha != 1 || addend || bias || options.sum_batch || c.layout().dtype != dtype) {
    throw Error(ErrorCode::unsupported, "the peers are not raced with an epilogue");
  }
  if (k == 0 || c.bytes().empty()) throw Error(ErrorCode::unsupported, "the product is empty");
}

bool Operands::is_small() const {
  // A core takes several microseconds to move this much; a parallel region takes about one to
  // start.
  constexpr std::size_t kSmallBytes = std::size_t{1} << 20;
  return a.bytes().size() + b.bytes().size() + c.bytes().size() < kSmallBytes;
}

}  // namespace batchmm::bench
