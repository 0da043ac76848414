#include "cases/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "cases/random.hpp"
#include "cases/reference.hpp"

namespace batchmm::cases {
namespace {

// In products: some tens of milliseconds of the scalar reference.
constexpr std::int64_t kWorkBudget = std::int64_t{1} << 24;
// Locating and bounding an element costs about as much as this many products.
constexpr std::int64_t kElementOverhead = 64;

/// Row-major positions in C: all of them if they are no more than `count`; else the corners of the
/// first and last matrices, where the tails of tiles lie, and one from each of `count` equal runs.
std::vector<std::int64_t> sample(const Layout& c, std::int64_t count, Random random) {
  const std::int64_t size = c.size();
  count = std::min(count, size);
  const std::int64_t columns = c.shape.from_end(1);
  const std::int64_t matrix = c.shape.from_end(2) * columns;
  std::vector<std::int64_t> positions;
  for (std::int64_t i = 0, start = 0; i < count; ++i) {
    const std::int64_t length = size / count + (i < size % count ? 1 : 0);
    positions.push_back(start + static_cast<std::int64_t>(random.next() % length));
    start += length;
  }
  for (const std::int64_t corner : {std::int64_t{0}, columns - 1, matrix - columns, matrix - 1}) {
    for (const std::int64_t position : {corner, size - matrix + corner}) {
      const auto place = std::lower_bound(positions.begin(), positions.end(), position);
      if (place == positions.end() || *place != position) positions.insert(place, position);
    }
  }
  return positions;
}

Dims index_of(std::int64_t position, const Dims& shape) {
  Dims index = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

std::string describe(const Dims& index, double value, const Outcomes& allowed) {
  std::string place;
  for (const std::int64_t i : index) place += fmt::format("{}{}", place.empty() ? "" : ", ", i);
  if (!allowed.finite()) {
    return fmt::format("C[{}] is {}, not the NaN or infinity that its operands give", place, value);
  }
  return fmt::format("C[{}] is {}, but should be within {:.3g} of {:.17g}", place, value,
                     allowed.finite()->radius, allowed.finite()->centre);
}

}  // namespace

Check check_result(const ConstView& a, const ConstView& b, const ConstView& c,
                   const Options& options, std::uint64_t seed, const Summation& summation) {
  Check check;
  if (c.size() == 0) return check;
  const Reference reference(a, b, c, options, summation);
  const std::int64_t affordable = kWorkBudget / (reference.terms() + kElementOverhead);
  for (const std::int64_t position : sample(c, affordable, Random(seed))) {
    const Dims index = index_of(position, c.shape);
    const Outcomes allowed = reference.at(index);
    const double value = element_at(c, index);
    const double ratio = allowed.error_ratio(value);
    ++check.checked;
    if (ratio <= check.max_error_ratio) continue;
    check.max_error_ratio = ratio;
    if (ratio > 1) check.failure = describe(index, value, allowed);
  }
  return check;
}

}  // namespace batchmm::cases
