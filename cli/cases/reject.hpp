// How the front end refuses bad input: with the library's own Error.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "batchmm/error.hpp"

namespace batchmm::cases {

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(ErrorCode::invalid_argument, fmt::format(message, std::forward<Args>(args)...));
}

/// Calls `function`, and puts `subject` before the message of any Error that it throws.
template <class Function>
decltype(auto) about(std::string_view subject, Function&& function) {
  try {
    return function();
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", subject, error.what()));
  }
}

}  // namespace batchmm::cases
