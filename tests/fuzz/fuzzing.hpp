// What the fuzzers share. An Error is a right answer to any input; every other end is a finding.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "batchmm/batchmm.hpp"

namespace batchmm::fuzz {

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// Returns whether it threw no Error. One that it throws must say something, and be no fault.
template <class Function>
bool succeeds(const Function& function) {
  try {
    function();
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    require(!message.empty() && error.code() != ErrorCode::kernel_fault);
    return false;
  }
}

/// The path of a file with these bytes, until the next call.
inline std::string as_file(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size));
  return "/proc/self/fd/" + std::to_string(file);
}

/// Mostly from 0 to `usual`, sometimes near a power of two, and sometimes anything.
inline std::int64_t draw_number(FuzzedDataProvider& input, int usual) {
  const auto kind = input.ConsumeIntegral<std::uint8_t>();
  if (kind < 240) return kind % (usual + 1);
  if (kind < 244) return -(kind % 4) - 1;
  if (kind == 255) return input.ConsumeIntegral<std::int64_t>();
  return (std::int64_t{1} << input.ConsumeIntegralInRange(2, 62)) +
         input.ConsumeIntegralInRange(-1, 1);
}

/// Exactly a tensor's bytes, so that AddressSanitizer sees any step outside them.
struct Buffer {
  /// Throws Error for a layout that is bad, or too large to be worth running.
  explicit Buffer(const Layout& layout) : view(nullptr, layout) {
    const Footprint footprint = layout.footprint();
    if (footprint.end - footprint.begin > 1 << 16 || layout.size() > 1 << 12)
      throw Error(ErrorCode::out_of_memory, "too large to run");
    bytes.resize(footprint.end - footprint.begin);
    // Finite in every type, and different from element to element.
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(0x38 + i * 5 % 7);
    view.data = bytes.data() - footprint.begin;
  }

  std::vector<char> bytes;
  View view;
};

}  // namespace batchmm::fuzz
