// One half of the machine's limit: a pass that reads A and B and writes C.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "contenders/limit.hpp"

namespace batchmm::bench {
namespace {

/// How a pass goes through memory. No one pattern is the fastest for every level of cache.
struct Pattern {
  int streams;             ///< Places in each tensor that advance together.
  int step_bytes;          ///< Of each stream of the largest tensor, before the next tensor's turn.
  int prefetch_bytes = 0;  ///< How far ahead, if at all.
  bool bypass_cache = false;  ///< Write C without first reading its lines.
};

/// A tensor's memory starts on a cache line, even if its elements do not.
Vector* first_vector(std::byte* data) {
  return reinterpret_cast<Vector*>(data - reinterpret_cast<std::uintptr_t>(data) % kVectorBytes);
}

/// One thread's share of a tensor, to be visited in a given number of steps.
template <Pattern kPattern>
class Walk {
 public:
  Walk(std::span<std::byte> tensor, int thread, int threads, std::size_t steps)
      : length_(tensor.size() / sizeof(Vector) / (threads * kPattern.streams)),
        step_length_((length_ + steps - 1) / steps),
        at_(first_vector(tensor.data()) + thread * kPattern.streams * length_),
        end_(at_ + length_) {}

  template <class Visit>
  void step(const Visit& visit) {
    for (const Vector* stop = at_ + std::min<std::size_t>(step_length_, end_ - at_); at_ < stop;
         ++at_) {
      for (int stream = 0; stream < kPattern.streams; ++stream) {
        Vector* vector = at_ + stream * length_;
        if constexpr (kPattern.prefetch_bytes > 0) {
          __builtin_prefetch(vector + kPattern.prefetch_bytes / kVectorBytes);
        }
        visit(vector);
      }
    }
  }

 private:
  std::size_t length_;  ///< Of a stream, in vectors.
  std::size_t step_length_;
  Vector* at_;
  Vector* end_;
};

void store_past_cache(Vector* place, Vector value) {
#if defined(__AVX512F__)
  _mm512_stream_ps(reinterpret_cast<float*>(place), value);
#elif defined(__AVX__)
  _mm256_stream_ps(reinterpret_cast<float*>(place), value);
#elif defined(__x86_64__)
  _mm_stream_ps(reinterpret_cast<float*>(place), value);
#else
  *place = value;  // Arm cores stop reading lines by themselves when whole ones are written.
#endif
}

/// The three tensors advance in proportion, so that reading and writing overlap throughout.
template <Pattern kPattern>
void pass(Operands& operands, int thread, int threads) {
  const std::size_t largest =
      std::max({operands.a.bytes().size(), operands.b.bytes().size(), operands.c.bytes().size()});
  const std::size_t steps = largest / (threads * kPattern.streams * kPattern.step_bytes) + 1;
  Walk<kPattern> a(operands.a.bytes(), thread, threads, steps);
  Walk<kPattern> b(operands.b.bytes(), thread, threads, steps);
  Walk<kPattern> addend(operands.addend ? operands.addend->bytes() : std::span<std::byte>(), thread,
                        threads, steps);
  Walk<kPattern> c(operands.c.bytes(), thread, threads, steps);

  const auto read = [](const volatile Vector* place) {
    [[maybe_unused]] const Vector value = *place;
  };
  const auto write = [](Vector* place) {
    // Not zeros, which some CPUs write without moving them.
    const Vector value = Vector{} + 0.3F;
    if constexpr (kPattern.bypass_cache) {
      store_past_cache(place, value);
    } else {
      *place = value;
    }
  };
  for (std::size_t step = 0; step < steps; ++step) {
    a.step(read);
    b.step(read);
    addend.step(read);
    c.step(write);
  }
  if constexpr (kPattern.bypass_cache) std::atomic_thread_fence(std::memory_order_seq_cst);
}

template <Pattern kPattern>
void add_pattern(std::vector<Way>& ways, Operands& operands) {
  const std::string name = fmt::format("{}-stream{}{}", kPattern.streams,
                                       kPattern.prefetch_bytes > 0 ? " prefetched" : "",
                                       kPattern.bypass_cache ? " non-temporal" : "");
  add_limit_ways(ways, name, operands, [&operands](int thread, int threads) {
    pass<kPattern>(operands, thread, threads);
  });
}

}  // namespace

std::string contender_version() { return vector_width(); }

// Each of these beat the others on some mix of sizes.
std::vector<Way> contender_ways(Operands& operands, std::string_view /*variant*/) {
  std::vector<Way> ways;
  add_pattern<Pattern{.streams = 1, .step_bytes = 1024, .prefetch_bytes = 2048}>(ways, operands);
  add_pattern<Pattern{.streams = 2, .step_bytes = 2048}>(ways, operands);
  add_pattern<Pattern{.streams = 4, .step_bytes = 256, .prefetch_bytes = 1024}>(ways, operands);
  add_pattern<Pattern{.streams = 1, .step_bytes = 1024, .bypass_cache = true}>(ways, operands);
  return ways;
}

}  // namespace batchmm::bench
