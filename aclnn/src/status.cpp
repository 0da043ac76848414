#include "status.hpp"

#include <cstdio>

#include "acl/acl_base.h"

namespace {
// A fixed buffer, so that reporting a lack of memory needs none.
thread_local char recent_message[2048] = "";
}  // namespace

int batchmm::aclnn::report(const char* function, int status, const char* cause) noexcept {
  std::snprintf(recent_message, sizeof recent_message, "%s: %s", function, cause);
  return status;
}

const char* aclGetRecentErrMsg() { return recent_message; }
