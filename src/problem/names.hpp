#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "problem/fail.hpp"

namespace batchmm {

/// The enumerator whose entry in `names` is `text`. `kind` says what was asked for, in the error.
template <class Enum>
Enum parse_name(std::string_view kind, std::span<const std::string_view> names,
                std::string_view text) {
  const auto found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string known;
  for (const std::string_view name : names) known.append(known.empty() ? "" : ", ").append(name);
  fail("unknown ", kind, " '", text, "': expected one of ", known);
}

}  // namespace batchmm
