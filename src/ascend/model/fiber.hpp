// A core's kernel is ordinary code that must stop whenever its pipes' queues are full, so each runs
// on a stack of its own.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>

namespace batchmm::ascend::model {

/// One that is destroyed half way is not unwound: device code owns nothing.
class Fiber {
 public:
  explicit Fiber(const std::function<void()>& body);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the body until it pauses or ends, and throws what it throws.
  void resume();
  /// For the body to call.
  void pause();
  [[nodiscard]] bool ended() const { return ended_; }
  /// Whether the caller is some fiber's body.
  static bool is_running();

 private:
  struct Stack {
    const void* bottom = nullptr;
    std::size_t bytes = 0;
  };

  static void enter();
  [[nodiscard]] char* stack() const;

  const std::function<void()>& body_;
  void* mapping_;
  Stack caller_;  // Known only under AddressSanitizer.
  void* inside_ = nullptr;
  void* outside_ = nullptr;
  std::exception_ptr thrown_;
  bool ended_ = false;
};

}  // namespace batchmm::ascend::model
