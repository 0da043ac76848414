#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "batchmm/error.hpp"

namespace batchmm {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Users' text, with control characters spelled out so that it stays on its line.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const int code = static_cast<unsigned char>(letter);
    shown += code < 0x20 || code == 0x7f ? concat("\\x", std::hex, code / 16, code % 16)
                                         : std::string(1, letter);
  }
  return shown;
}

/// Refuses bad input. Kept out of line so that checks cost the hot path one branch each.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(ErrorCode::invalid_argument, printable(concat(parts...)));
}

}  // namespace batchmm
