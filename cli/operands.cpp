#include "operands.hpp"

#include <vector>

#include "cases/random.hpp"
#include "cases/reject.hpp"
#include "memory.hpp"
#include "units.hpp"

namespace batchmm::cli {
namespace {

using cases::about;
using cases::Tensor;

constexpr const char* kNzLabel = "B in FRACTAL_NZ";

struct Operand {
  const Source& source;
  const Layout& layout;
};

std::optional<Layout> nz_layout(const Job& job) {
  if (!job.problem.ascend.b_nz) return std::nullopt;
  const Layout& b = job.layouts.b;
  return Layout(b.dtype, {nz_bytes(b) / size_of(b.dtype)});
}

void require_loadable(const Job& job, const std::optional<Layout>& nz) {
  const Source c{"C", {}};
  const Source b_nz{kNzLabel, {}};
  std::vector<Operand> operands{
      {job.sources.a, job.layouts.a}, {job.sources.b, job.layouts.b}, {c, job.layouts.c}};
  if (job.layouts.addend) operands.push_back({job.sources.addend, *job.layouts.addend});
  if (job.layouts.bias) operands.push_back({job.sources.bias, *job.layouts.bias});
  if (nz) operands.push_back({b_nz, *nz});

  double total = 0;
  const Operand* largest = &operands.front();
  for (const Operand& operand : operands) {
    const Source& source = operand.source;
    if (source.file) about(source.label, [&] { source.file->require_complete(); });
    total += bytes_of(operand.layout);
    if (bytes_of(operand.layout) > bytes_of(largest->layout)) largest = &operand;
  }
  if (const double usable = usable_memory(); total > usable) {
    cases::reject("{}: {} of {} takes {}, and all operands {}, but only {} of memory is available",
                  largest->source.label, to_string(largest->layout.shape),
                  name(largest->layout.dtype), format_bytes(bytes_of(largest->layout)),
                  format_bytes(total), format_bytes(usable));
  }
}

Tensor load(Source& source, const Layout& layout, std::uint64_t seed) {
  return about(source.label, [&] {
    Tensor tensor(layout);
    if (source.file) {
      source.file->read_into(tensor);
    } else {
      tensor.fill_random(seed);
    }
    return tensor;
  });
}

std::optional<Tensor> load(Source& source, const std::optional<Layout>& layout,
                           std::uint64_t seed) {
  if (!layout) return std::nullopt;
  return load(source, *layout, seed);
}

}  // namespace

Operands load_operands(Job& job, std::uint64_t seed) {
  const std::optional<Layout> nz = nz_layout(job);
  require_loadable(job, nz);
  cases::Random seeds(seed);
  Operands operands{load(job.sources.a, job.layouts.a, seeds.next()),
                    load(job.sources.b, job.layouts.b, seeds.next()),
                    about("C", [&] { return Tensor(job.layouts.c); }),
                    load(job.sources.addend, job.layouts.addend, seeds.next()),
                    load(job.sources.bias, job.layouts.bias, seeds.next()),
                    std::nullopt};
  if (nz) about(kNzLabel, [&] { to_nz(operands.b.view(), operands.b_nz.emplace(*nz).data()); });
  // This also maps C's pages, which is no part of the product's time.
  operands.c.fill_nan();
  return operands;
}

}  // namespace batchmm::cli
