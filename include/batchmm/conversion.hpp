// Copies between layouts and element types, on the CPU.
#pragma once

#include <memory>

#include "batchmm/export.h"
#include "batchmm/view.hpp"

namespace batchmm {

/// A DType does not say whether its integers have a sign, and only a conversion needs to know.
struct Signs {
  bool from_unsigned = false;
  bool to_unsigned = false;
};

/// A copy that is checked once, to run many times. To a floating-point type it rounds once, to
/// nearest even, and keeps subnormals. To an integer, integers wrap around, and other numbers are
/// cut toward zero and saturate, with 0 for NaN.
class BATCHMM_API Conversion {
 public:
  /// The two have one shape, and any strides.
  Conversion(const Layout& from, const Layout& to, Signs signs = {});

  /// The two may overlap.
  void run(const void* from, void* to) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

inline void convert(const ConstView& from, const View& to, Signs signs = {}) {
  Conversion(from, to, signs).run(from.data, to.data);
}

}  // namespace batchmm
