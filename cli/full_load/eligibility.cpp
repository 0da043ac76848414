#include "full_load/eligibility.hpp"

#include <fmt/format.h>

#include <vector>

#include "cases/fields.hpp"
#include "cases/reject.hpp"

namespace batchmm::full_load {
namespace {

std::int64_t tiles_along(std::int64_t extent) { return (extent + kTile - 1) / kTile; }

std::int64_t figure(const Record& chip, std::string_view name) {
  return static_cast<std::int64_t>(*cases::number_in(chip, name));
}

}  // namespace

Eligibility::Eligibility(const Arguments& arguments, const Record& chip)
    : cores(figure(chip, "cube_cores")),
      tiles(tiles_along(arguments.m) * tiles_along(arguments.n)),
      resident_bytes(arguments.resident_lines() * arguments.k * size_of(kType)),
      stays_resident(arguments.resident_lines() <= kTile) {
  const char operand = arguments.resident();
  const std::int64_t room = figure(chip, "l1_bytes") / 2;
  const auto extent = [&](bool is_n) {
    return fmt::format("{} = {}", is_n ? 'n' : 'm', is_n ? arguments.n : arguments.m);
  };
  const std::string lines = extent(arguments.b_resident);

  std::vector<std::string> failures;
  if (tiles < cores) {
    failures.push_back(fmt::format("C's tiles of {0} x {0} number {1}, fewer than the {2} cores",
                                   kTile, tiles, cores));
  }
  if (resident_bytes > room) {
    failures.push_back(fmt::format("{} takes {} bytes, more than half of L1 ({} bytes)", operand,
                                   resident_bytes, room));
  }
  if (!stays_resident && arguments.resident_lines() >= arguments.streamed_lines()) {
    failures.push_back(fmt::format("{} is above {} and not below {}", lines, kTile,
                                   extent(!arguments.b_resident)));
  } else if (!stays_resident && tiles > cores) {
    failures.push_back(fmt::format(
        "{} is above {}, so with {} tiles on {} cores a core would need several parts of {}", lines,
        kTile, tiles, cores, operand));
  }
  if (!failures.empty()) {
    cases::reject("{} cannot be fully loaded: {}", operand, fmt::join(failures, "; "));
  }

  explanation =
      fmt::format("[eligible] {} tiles on {} cores; {} takes {} bytes, and half of L1 is {}\n",
                  tiles, cores, operand, resident_bytes, room);
  if (!stays_resident) {
    explanation += fmt::format(
        "  {} is above {}, which passes only because each core has one tile. Nothing is then\n"
        "  reused, so the plain double-buffered kernel runs instead.\n",
        lines, kTile);
  }
}

}  // namespace batchmm::full_load
