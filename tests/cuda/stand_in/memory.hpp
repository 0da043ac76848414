// The GPU's own memory, as allocations of the host whose exact bounds are known.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace batchmm::stand_in {

/// Its first mebibyte is NaN in every type. Null if there is no room.
std::shared_ptr<char> allocate(std::size_t bytes, int device);
std::size_t live_allocations();

/// Whether STAND_IN_ALL_MEMORY is set, for Python's arrays. The host's memory then counts as device
/// 0's, and since the host reads it without waiting, work runs at once.
bool shares_all_memory();

/// Empty for the host's memory.
std::optional<int> device_of(const void* address);
/// Faults unless these bytes lie in one allocation, at this alignment.
void check_global(const void* address, int bytes, int alignment);

}  // namespace batchmm::stand_in
