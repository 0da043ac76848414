#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string>

#include "batchmm/error.hpp"

namespace batchmm {

/// A list stored in place, so that describing a product allocates nothing. Only the items in use
/// are initialised or copied. `IsShape` marks the one list that a caller can make too long.
template <class T, int Capacity, bool IsShape = false>
class SmallVector {
 public:
  SmallVector() {}  // NOLINT(modernize-use-equals-default): that would let `{}` zero every item
  SmallVector(std::initializer_list<T> items) : SmallVector(std::span(items)) {}
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(const SmallVector& other) { *this = other; }
  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    for (int i = 0; i < size_; ++i) (*this)[i] = other[i];
    return *this;
  }

  void push_back(const T& item) { extend() = item; }
  /// Adds an item that the caller must set.
  T& extend() {
    require_room(1);
    return (*this)[size_++];
  }
  void append(std::span<const T> items) {
    require_room(items.size());
    for (const T& item : items) (*this)[size_++] = item;
  }
  void clear() { size_ = 0; }
  void erase(int index) {
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return items_.data(); }
  [[nodiscard]] T* end() { return begin() + size_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return begin() + size_; }
  [[nodiscard]] T& operator[](int index) { return begin()[index]; }
  [[nodiscard]] const T& operator[](int index) const { return begin()[index]; }
  /// from_end(1) is the last item.
  [[nodiscard]] T& from_end(int distance) { return end()[-distance]; }
  [[nodiscard]] const T& from_end(int distance) const { return end()[-distance]; }

  friend bool operator==(const SmallVector& left, const SmallVector& right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }

 private:
  void require_room(std::size_t count) const {
    if (count <= static_cast<std::size_t>(Capacity - size_)) return;
    const std::string most = std::to_string(Capacity);
    throw Error(ErrorCode::invalid_argument,
                IsShape
                    ? "a tensor has more than " + most + " axes"
                    : "a fault in batchmm: one of its lists needs more than " + most + " items");
  }

  int size_ = 0;
  std::array<T, Capacity> items_;
};

}  // namespace batchmm
