#include "contenders/operands.hpp"

#include <utility>

namespace batchmm::bench {
namespace {

cases::Tensor random_tensor(const Layout& layout, int offset, std::uint64_t seed) {
  cases::Tensor tensor(layout, offset);
  tensor.fill_random(seed);
  return tensor;
}

cases::Layouts layouts_of(const Entry& entry) {
  cases::Layouts layouts = cases::layouts_of(entry.problem);
  if (entry.trans_c) layouts.c = Layout::column_major(layouts.c.dtype, layouts.c.shape);
  if (layouts.addend) layouts.addend = layouts.c;
  return layouts;
}

}  // namespace

Operands::Operands(const Entry& entry) : Operands(entry.problem, layouts_of(entry), entry.offset) {}

Operands::Operands(const cases::Case& problem, const cases::Layouts& layouts, int offset)
    : a(random_tensor(layouts.a, offset, 1)),
      b(random_tensor(layouts.b, offset, 2)),
      c(layouts.c, offset),
      options(cases::options_of(problem, layouts)),
      dtype(problem.dtype),
      m(problem.a.from_end(2)),
      n(problem.b.from_end(1)),
      k(problem.a.from_end(1)) {
  if (layouts.addend)
    options.addend = addend.emplace(random_tensor(*layouts.addend, offset, 3)).view();
  if (layouts.bias) options.bias = bias.emplace(random_tensor(*layouts.bias, offset, 4)).view();
}

void Operands::require_plain_product() const {
  if (options.alpha != 1 || addend || bias || options.sum_batch || c.layout().dtype != dtype) {
    throw Error(ErrorCode::unsupported, "the peers are not raced with an epilogue");
  }
  if (k == 0 || c.bytes().empty()) throw Error(ErrorCode::unsupported, "the product is empty");
}

void Operands::require_row_major_product() {
  require_plain_product();
  if (!c.layout().stored_transposed) return;
  std::swap(a, b);
  std::swap(m, n);
  for (cases::Tensor* tensor : {&a, &b, &c}) tensor->transpose();
}

bool Operands::is_small() const {
  // A core takes several microseconds to move this much; a parallel region takes about one to
  // start.
  constexpr std::size_t kSmallBytes = std::size_t{1} << 20;
  return a.bytes().size() + b.bytes().size() + c.bytes().size() < kSmallBytes;
}

}  // namespace batchmm::bench
