// Failures: exceptions inside, and a status and a message at the C boundary.
#pragma once

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include "batchmm/error.hpp"
#include "opdev/op_errno.h"

namespace batchmm::aclnn {

struct Failure : std::runtime_error {
  Failure(int status, const std::string& message) : std::runtime_error(message), status(status) {}
  int status;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int status, const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  throw Failure(status, text.str());
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ACLNN_ERR_PARAM_INVALID, parts...);
}

struct Argument {
  const char* name;
  const void* value;
};

inline void require_present(std::initializer_list<Argument> arguments,
                            int status = ACLNN_ERR_PARAM_NULLPTR) {
  for (const auto& [name, value] : arguments) {
    if (value == nullptr) fail(status, name, " is null");
  }
}

/// Keeps the message for aclGetRecentErrMsg(), and returns the status.
int report(const char* function, int status, const char* cause) noexcept;

/// What a kind of call returns for batchmm's own errors.
struct Statuses {
  int invalid_argument, other;
};
inline constexpr Statuses kPlanning{ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_INNER_NULLPTR};

template <class Body>
int guarded(const char* function, Statuses statuses, const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (const Failure& failure) {
    return report(function, failure.status, failure.what());
  } catch (const Error& error) {
    const bool invalid = error.code() == ErrorCode::invalid_argument;
    return report(function, invalid ? statuses.invalid_argument : statuses.other, error.what());
  } catch (const std::bad_alloc&) {
    return report(function, statuses.other, "out of memory");
  } catch (const std::exception& error) {
    return report(function, statuses.other, error.what());
  }
}

}  // namespace batchmm::aclnn
