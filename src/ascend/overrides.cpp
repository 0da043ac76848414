#include "ascend/overrides.hpp"

#include <algorithm>
#include <cmath>

#include "ascend/chips/hardware.hpp"
#include "problem/fail.hpp"

namespace batchmm::ascend {
namespace {

using Strategies = unsigned;

template <class... Each>
constexpr Strategies any_of(Each... strategies) {
  return ((1U << static_cast<int>(strategies)) | ...);
}

using enum Strategy;
constexpr Strategies kGeneral = any_of(asw_basic, base);
constexpr Strategies kInRounds = kGeneral | any_of(a_full_load, b_full_load);
constexpr Strategies kTiled = kInRounds | any_of(stream_k);
constexpr Strategies kGrouped = any_of(iter_batch_broadcast, iter_batch_basic, iter_batch);
constexpr Strategies kMerged = any_of(merge_batch);
constexpr Strategies kOnCube = kTiled | kGrouped | kMerged;

// An Mmad takes extents below 4096, and a pair of pipes has six flags.
constexpr std::int64_t kMaxBlock = 4080;
constexpr std::int64_t kMaxCopies = 6;
constexpr std::int64_t kMaxExtent = 1 << 30;

struct Settable {
  std::string_view name;
  Setting Overrides::*member;
  std::int64_t least, most, multiple;
  Strategies strategies;
};

constexpr auto kSettable = std::to_array<Settable>({
    {"fold_batch", &Overrides::fold_batch, 0, 1, 1, ~0U},
    {"base_m", &Overrides::base_m, kCube, kMaxBlock, kCube, kTiled | kGrouped},
    {"base_n", &Overrides::base_n, kCube, kMaxBlock, kCube, kTiled | kGrouped},
    {"base_k", &Overrides::base_k, kCube, kMaxBlock, kCube, kOnCube},
    {"k_l1", &Overrides::k_l1, kCube, 16384, kCube, kTiled | kMerged},
    {"l1_buffers", &Overrides::l1_buffers, 1, kMaxCopies, 1, kOnCube},
    {"l0_buffers", &Overrides::l0_buffers, 1, kMaxCopies, 1, kOnCube},
    {"l0c_buffers", &Overrides::l0c_buffers, 1, kMaxCopies, 1, kOnCube},
    {"ub_buffers", &Overrides::ub_buffers, 1, kMaxCopies, 1, kInRounds | kGrouped | kMerged},
    {"batch_l1", &Overrides::batch_l1, 1, 4095, 1, kGrouped | kMerged},
    {"batch_l0", &Overrides::batch_l0, 1, 4095, 1, kGrouped},
    {"batch_out", &Overrides::batch_out, 1, 4095, 1, kGrouped},
    {"k_splits", &Overrides::k_splits, 1, 4096, 1, any_of(stream_k)},
    {"tail_split_m", &Overrides::tail_split_m, 1, 4096, 1, kGeneral | any_of(b_full_load)},
    {"tail_split_n", &Overrides::tail_split_n, 1, 4096, 1, kGeneral | any_of(a_full_load)},
    {"tile_order", &Overrides::tile_order, 0, 1, 1, kTiled},
    {"window", &Overrides::window, 1, 4096, 1, kTiled},
    {"core_m", &Overrides::core_m, kCube, kMaxExtent, kCube, kGeneral},
    {"core_n", &Overrides::core_n, kCube, kMaxExtent, kCube, kGeneral},
    {"cores", &Overrides::cores, 1, 4096, 1, ~0U},
    {"unit_flag", &Overrides::unit_flag, 0, 1, 1, kTiled | kGrouped},
    {"fixpipe", &Overrides::fixpipe, 0, 2, 2, kOnCube},
    {"l2_bypass", &Overrides::l2_bypass, 0, 3, 1, kOnCube},
});

std::string names_for(Strategies strategies) {
  std::string names;
  for (const Settable& field : kSettable) {
    if (field.strategies & strategies) names.append(names.empty() ? "" : " ").append(field.name);
  }
  return names;
}

std::int64_t checked_value(const Field& given, const Settable& field) {
  const auto* integer = std::get_if<std::int64_t>(&given.value);
  const auto* real = std::get_if<double>(&given.value);
  if (!integer && !real) fail("tiling field ", field.name, " must be a number");
  const double value = integer ? static_cast<double>(*integer) : *real;
  if (value < static_cast<double>(field.least) || value > static_cast<double>(field.most) ||
      std::fmod(value, static_cast<double>(field.multiple)) != 0) {
    fail(field.name, " is ", integer ? concat(*integer) : concat(value), ", but must be ",
         field.least + field.multiple == field.most
             ? concat(field.least, " or ")
             : concat(
                   field.multiple > 1 ? concat("a multiple of ", field.multiple) : "a whole number",
                   " from ", field.least, " to "),
         field.most);
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace

Overrides::Overrides(const Record& fields) {
  for (const Field& given : fields) {
    const auto* field = std::ranges::find(kSettable, given.name, &Settable::name);
    if (field == kSettable.end())
      fail("tiling field '", given.name, "' cannot be set; these can: ", names_for(~0U));
    if (this->*field->member) fail("tiling field ", field->name, " is set twice");
    this->*field->member = checked_value(given, *field);
  }
}

bool Overrides::empty() const {
  return std::ranges::none_of(
      kSettable, [this](const Settable& field) { return (this->*field.member).has_value(); });
}

Record Overrides::record() const {
  Record fields;
  for (const Settable& field : kSettable) {
    if (const Setting& value = this->*field.member)
      fields.push_back({std::string(field.name), *value});
  }
  return fields;
}

void Overrides::take(const Overrides& other) {
  for (const Settable& field : kSettable) {
    if (other.*field.member) this->*field.member = other.*field.member;
  }
}

void require_settable(const Overrides& overrides, Strategy strategy) {
  for (const Settable& field : kSettable) {
    if (overrides.*field.member && (field.strategies & any_of(strategy)) == 0) {
      fail("strategy ", name(strategy), " has no ", field.name,
           " to set; it has: ", names_for(any_of(strategy)));
    }
  }
}

}  // namespace batchmm::ascend
