#pragma once

#include <sstream>
#include <string>

#include "batchmm/error.hpp"

namespace batchmm {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Refuses bad input. Kept out of line so that checks cost the hot path one branch each.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(ErrorCode::invalid_argument, printable(concat(parts...)));
}

}  // namespace batchmm
