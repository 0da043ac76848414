#include "units.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>

namespace batchmm::cli {
namespace {

/// Each of `units` is a thousand times the one before.
std::string with_unit(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 1000 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{} {}", rounded(value), *unit);
}

}  // namespace

double bytes_of(const Layout& layout) {
  return static_cast<double>(layout.size()) * size_of(layout.dtype);
}

double rounded(double measurement) {
  return std::strtod(fmt::format("{:.4g}", measurement).c_str(), nullptr);
}

double rounded_us(double us) { return std::round(us * 1e3) / 1e3; }

std::string format_bytes(double bytes) {
  return with_unit(bytes, {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"});
}

std::string format_seconds(double seconds) {
  return with_unit(seconds * 1e9, {"ns", "us", "ms", "s"});
}

}  // namespace batchmm::cli
