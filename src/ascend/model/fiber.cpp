#include "ascend/model/fiber.hpp"

#include <sys/mman.h>

#include "batchmm/error.hpp"

namespace batchmm::ascend::model {
namespace {

// Several times a real core's stack, with room for the model's own calls and for unwinding.
constexpr std::size_t kStackBytes = 256 << 10;
constexpr std::size_t kGuardBytes = 64 << 10;

thread_local Fiber* resumed = nullptr;

}  // namespace

Fiber::Fiber(const std::function<void()>& body)
    : body_(body),
      stack_(mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)) {
  if (stack_ == MAP_FAILED) throw Error(ErrorCode::out_of_memory, "no memory for a modelled core");
  mprotect(stack_, kGuardBytes, PROT_NONE);
  getcontext(&inside_);
  inside_.uc_stack.ss_sp = static_cast<char*>(stack_) + kGuardBytes;
  inside_.uc_stack.ss_size = kStackBytes;
  inside_.uc_link = &outside_;
  makecontext(&inside_, enter, 0);
}

Fiber::~Fiber() { munmap(stack_, kGuardBytes + kStackBytes); }

void Fiber::enter() {
  Fiber& self = *resumed;
  try {
    self.body_();
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  self.ended_ = true;
}

void Fiber::resume() {
  resumed = this;
  swapcontext(&outside_, &inside_);
  if (thrown_) std::rethrow_exception(thrown_);
}

void Fiber::pause() { swapcontext(&inside_, &outside_); }

}  // namespace batchmm::ascend::model
