#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "problem/fail.hpp"

namespace batchmm::ascend::model {

/// An array of zeros that takes up memory only where it is written, unlike a vector's.
template <class T>
class Zeroed {
 public:
  Zeroed() = default;
  explicit Zeroed(std::int64_t count)
      : values_(static_cast<T*>(std::calloc(count + 1, sizeof(T)))) {
    if (!values_) {
      throw Error(ErrorCode::out_of_memory,
                  concat("no memory for ", count * sizeof(T), " bytes of the device model"));
    }
  }

  [[nodiscard]] T* data() const { return values_.get(); }

 private:
  struct Free {
    void operator()(T* values) const { std::free(values); }
  };
  std::unique_ptr<T, Free> values_;
};

}  // namespace batchmm::ascend::model
