#pragma once

#include <cstdint>

namespace batchmm::aclnn {

/// Fails with `status` if these bytes start in a buffer from aclrtMalloc or aclrtMallocHost and run
/// past its end. Nothing is known of any other memory.
void require_within_buffer(const void* first, std::uint64_t bytes, const char* name, int status);

}  // namespace batchmm::aclnn
