#include "ascend/model/fiber.hpp"

#include <sys/mman.h>

#include "ascend/model/stack_switch.hpp"
#include "batchmm/error.hpp"

// AddressSanitizer must be told of each change of stacks. These are null unless it is in the
// program, which may be so for a user's kernel even if this library was built without it.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_start_switch_fiber(void** saved,
                                                                              const void* bottom,
                                                                              std::size_t bytes);
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_finish_switch_fiber(
    void* saved, const void** old_bottom, std::size_t* old_bytes);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(
    const volatile void* address, std::size_t bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace batchmm::ascend::model {
namespace {

// Several times a real core's stack, with room for the model's own calls and for unwinding.
constexpr std::size_t kStackBytes = 256 << 10;
constexpr std::size_t kGuardBytes = 64 << 10;

thread_local Fiber* current_fiber = nullptr;

template <class... Parameters>
void tell_sanitizer(void (*function)(Parameters...), std::type_identity_t<Parameters>... values) {
  if (function != nullptr) function(values...);
}

}  // namespace

Fiber::Fiber(const std::function<void()>& body)
    : body_(body),
      mapping_(mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)) {
  if (mapping_ == MAP_FAILED)
    throw Error(ErrorCode::out_of_memory, "no memory for a modelled core");
  mprotect(mapping_, kGuardBytes, PROT_NONE);
  inside_ = prepare_stack({stack(), kStackBytes}, enter);
}

Fiber::~Fiber() {
  // Frames that never returned would leave their marks on whatever is mapped here next.
  tell_sanitizer(__asan_unpoison_memory_region, stack(), kStackBytes);
  munmap(mapping_, kGuardBytes + kStackBytes);
}

bool Fiber::is_running() { return current_fiber != nullptr; }

char* Fiber::stack() const { return static_cast<char*>(mapping_) + kGuardBytes; }

void Fiber::enter() {
  Fiber& self = *current_fiber;
  tell_sanitizer(__sanitizer_finish_switch_fiber, nullptr, &self.caller_.bottom,
                 &self.caller_.bytes);
  try {
    self.body_();
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  self.ended_ = true;
  self.pause();
}

void Fiber::resume() {
  current_fiber = this;
  void* saved = nullptr;
  tell_sanitizer(__sanitizer_start_switch_fiber, &saved, stack(), kStackBytes);
  batchmm_switch_stack(&outside_, inside_);
  tell_sanitizer(__sanitizer_finish_switch_fiber, saved, nullptr, nullptr);
  current_fiber = nullptr;
  if (thrown_) std::rethrow_exception(thrown_);
}

void Fiber::pause() {
  void* saved = nullptr;
  tell_sanitizer(__sanitizer_start_switch_fiber, ended_ ? nullptr : &saved, caller_.bottom,
                 caller_.bytes);
  batchmm_switch_stack(&inside_, outside_);
  tell_sanitizer(__sanitizer_finish_switch_fiber, saved, nullptr, nullptr);
}

}  // namespace batchmm::ascend::model
