// Converts elements from one checked layout to another of the same shape.
#pragma once

#include "batchmm/conversion.hpp"

namespace batchmm::cpu {

class Converter {
 public:
  /// They have elements, and do not overlap when run.
  Converter(const Layout& from, const Layout& to, Signs signs);

  void run(const char* from, char* to) const;

  /// Steps are in bytes.
  struct Run {
    std::int64_t extent, from_step, to_step;
  };
  using RunKernel = void (*)(const char* from, char* to, const Run&);

 private:
  SmallVector<Run, kMaxRank + 1> outer_;  ///< Never empty.
  Run inner_;
  RunKernel kernel_;
};

}  // namespace batchmm::cpu
