#include "ascend/chips/chip.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <vector>

#include "ascend/chips/hardware.hpp"
#include "problem/fail.hpp"

namespace batchmm::ascend {
namespace {

struct NumberField {
  std::string_view name;
  std::int64_t Chip::*member;
  std::int64_t least, most, multiple;
};

// The upper limits are far above any chip. They keep searches short and sizes within 64 bits.
constexpr std::int64_t kMaxBuffer = 64 << 20;
constexpr std::array<NumberField, 14> kNumberFields{{
    {"cube_cores", &Chip::cube_cores, 1, 1024, 1},
    {"vector_cores", &Chip::vector_cores, 1, 4096, 1},
    {"clock_mhz", &Chip::clock_mhz, 100, 10'000, 1},
    {"memory_bytes_per_cycle", &Chip::memory_bytes_per_cycle, 1, 10'000, 1},
    {"l2_bytes_per_cycle", &Chip::l2_bytes_per_cycle, 1, 10'000, 1},
    {"l2_bytes", &Chip::l2_bytes, 1 << 20, std::int64_t{1} << 40, 1},
    {"l1_bytes", &Chip::l1_bytes, 16 << 10, kMaxBuffer, kBlockBytes},
    {"l0_bytes", &Chip::l0_bytes, 4 << 10, kMaxBuffer, kBlockBytes},
    {"l0c_bytes", &Chip::l0c_bytes, 4 << 10, kMaxBuffer, kBlockBytes},
    {"ub_bytes", &Chip::ub_bytes, 4 << 10, kMaxBuffer, kBlockBytes},
    {"bias_table_bytes", &Chip::bias_table_bytes, 0, kMaxBuffer, kBlockBytes},
    {"default_block_m", &Chip::default_block_m, kCube, 4096, kCube},
    {"default_block_n", &Chip::default_block_n, kCube, 4096, kCube},
    {"reserved_platform", &Chip::reserved_platform, 0, 1, 1},
}};

Chip part(const char* name, std::int64_t cube_cores, std::int64_t l2_mib,
          std::int64_t memory_bytes_per_cycle, const char* note = "") {
  Chip chip;
  chip.name = name;
  chip.note = note;
  chip.cube_cores = cube_cores;
  chip.vector_cores = 2 * cube_cores;
  chip.l2_bytes = l2_mib << 20;
  chip.memory_bytes_per_cycle = memory_bytes_per_cycle;
  return chip;
}

std::vector<Chip> make_built_in_chips() {
  Chip fastest = part("950pr-9599", 36, 128, 31);
  fastest.clock_mhz = 1800;
  Chip reserved = part("dav-resv", 32, 128, 31,
                       "assumed: no capacities are published, so these are the 950PR's");
  reserved.default_block_m = 128;
  reserved.reserved_platform = 1;
  return {
      part("950pr", 32, 128, 31),
      part("950pr-28", 28, 112, 31, "assumed: apart from its cores and L2, it is the 32-core part"),
      part("950pr-9589", 32, 128, 31), part("950pr-958b", 32, 112, 27),
      part("950pr-9579", 28, 128, 31), part("950pr-957b", 28, 112, 27), fastest,
      // 547 TFLOPS is 36/32 of the 950PR's 486, and 4 TB/s is 67 bytes a cycle for each core.
      part("950dt", 36, 128, 67,
           "derived from 547 TFLOPS and 4 TB/s; the rest is assumed to be the 950PR's"),
      reserved};
}

const std::string& text_of(const Field& field) {
  const auto* text = std::get_if<std::string>(&field.value);
  if (text == nullptr) fail("chip field '", field.name, "' must be text");
  return *text;
}

void set_number(Chip& chip, const NumberField& rule, const Field& field) {
  double value = NAN;
  if (const auto* integer = std::get_if<std::int64_t>(&field.value))
    value = static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&field.value)) value = *real;
  if (value != std::floor(value)) fail("chip field '", rule.name, "' must be a whole number");
  if (value < rule.least || value > rule.most) {
    fail("chip field '", rule.name, "' is ", value, ", but must be from ", rule.least, " to ",
         rule.most);
  }
  const auto whole = static_cast<std::int64_t>(value);
  if (whole % rule.multiple != 0) {
    fail("chip field '", rule.name, "' is ", whole, ", but must be a multiple of ", rule.multiple);
  }
  chip.*rule.member = whole;
}

// `base` takes every product with the default block, so that block must fit, double-buffered.
void check_default_block(const Chip& chip) {
  const std::int64_t m = chip.default_block_m;
  const std::int64_t n = chip.default_block_n;
  const auto require = [&](std::string_view field, std::int64_t bytes, std::int64_t needed) {
    if (bytes >= needed) return;
    fail("chip field '", field, "' is ", bytes, ", but default_block_m x default_block_n, ", m, "x",
         n, ", needs ", needed);
  };
  require("l0_bytes", chip.l0_bytes, kDoubleBuffer * std::max(m, n) * kRowBytes);
  require("l0c_bytes", chip.l0c_bytes, m * n * kSumBytes);
  require("l1_bytes", chip.l1_bytes, kDoubleBuffer * (m + n) * kRowBytes);
}

Chip starting_point(const Record& description) {
  const auto given = [&](std::string_view name) {
    return std::ranges::find(description, name, &Field::name);
  };
  if (const auto base = given("base"); base != description.end()) {
    const Chip* chip = find_chip(text_of(*base));
    if (chip == nullptr)
      fail("chip field 'base' is '", text_of(*base), "', which is no built-in chip");
    return *chip;
  }
  for (const NumberField& rule : kNumberFields) {
    if (given(rule.name) == description.end() && rule.member != &Chip::reserved_platform) {
      fail("chip field '", rule.name, "' is missing; give it, or a built-in chip as 'base'");
    }
  }
  return {};
}

const NumberField& number_field(const Field& field) {
  const auto* rule = std::ranges::find(kNumberFields, field.name, &NumberField::name);
  if (rule != kNumberFields.end()) return *rule;
  std::string known = "base, name, note";
  for (const NumberField& other : kNumberFields) known.append(", ").append(other.name);
  fail("unknown chip field '", field.name, "': expected ", known);
}

bool is_text_field(const Field& field) {
  return field.name == "base" || field.name == "name" || field.name == "note";
}

}  // namespace

std::span<const Chip> built_in_chips() {
  // Never destroyed, so that a program may still plan while it exits.
  static const auto* const kChips = new std::vector<Chip>(make_built_in_chips());
  return *kChips;
}

const Chip* find_chip(std::string_view name) {
  const auto usual = [](unsigned char letter) {
    return letter == '_' ? '-' : std::tolower(letter);
  };
  for (const Chip& chip : built_in_chips()) {
    if (std::ranges::equal(name, chip.name, {}, usual)) return &chip;
  }
  return nullptr;
}

Record describe(const Chip& chip) {
  Record record{{"name", chip.name}, {"note", chip.note}};
  for (const NumberField& rule : kNumberFields)
    record.push_back({std::string(rule.name), chip.*rule.member});
  return record;
}

Chip make_chip(const Record& description) {
  // A misspelt field is named as that, before its absence is.
  for (const Field& field : description) {
    if (!is_text_field(field)) number_field(field);
    if (std::ranges::count(description, field.name, &Field::name) > 1) {
      fail("chip field '", field.name, "' is given twice");
    }
  }
  Chip chip = starting_point(description);
  chip.name = "custom";
  for (const Field& field : description) {
    if (field.name == "name") chip.name = text_of(field);
    if (field.name == "note") chip.note = text_of(field);
    if (!is_text_field(field)) set_number(chip, number_field(field), field);
  }
  if (chip.name.empty()) fail("chip field 'name' is empty");
  if (chip.l2_bytes_per_cycle < chip.memory_bytes_per_cycle) {
    fail("chip field 'l2_bytes_per_cycle' is ", chip.l2_bytes_per_cycle,
         ", slower than memory_bytes_per_cycle, ", chip.memory_bytes_per_cycle);
  }
  check_default_block(chip);
  return chip;
}

}  // namespace batchmm::ascend
