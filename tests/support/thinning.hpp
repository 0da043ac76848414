// Sanitized kernels are some thirty times slower. BATCHMM_TEST_THINNING=N lets a sweep keep its
// breadth in less time, by trying one case in N.
#pragma once

#include <cstdlib>
#include <random>
#include <string>
#include <utility>

namespace batchmm::test {

inline int thinning() {
  static const char* const kText = std::getenv("BATCHMM_TEST_THINNING");
  return kText == nullptr ? 1 : std::stoi(kText);
}

/// False for a test's first case. The others are drawn, so that no period of a sweep hides one
/// kind.
inline bool is_thinned_out() {
  static std::minstd_rand random;
  static bool is_first = true;
  return !std::exchange(is_first, false) && random() % thinning() != 0;
}

}  // namespace batchmm::test
