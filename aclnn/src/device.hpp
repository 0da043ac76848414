// Whether the program has started the runtime and set the one device.
#pragma once

#include "acl/acl_base.h"
#include "status.hpp"

namespace batchmm::aclnn {

inline constexpr Statuses kRuntime{ACL_ERROR_INVALID_PARAM, ACL_ERROR_INTERNAL_ERROR};

/// Fails with `status` unless some thread has set the device or holds a context.
void require_device(int status = ACL_ERROR_RT_CONTEXT_NULL);
/// Likewise unless this is a live stream, or null for the default one.
void require_stream(aclrtStream stream, int status = ACL_ERROR_RT_PARAM_INVALID);

}  // namespace batchmm::aclnn
