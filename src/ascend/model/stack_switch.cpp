#include "ascend/model/stack_switch.hpp"

#include <ucontext.h>

#include <new>

namespace batchmm::ascend::model {

void* prepare_stack(std::span<char> stack, void (*entry)()) {
  auto* context = new (stack.last(sizeof(ucontext_t)).data()) ucontext_t{};
  getcontext(context);
  context->uc_stack.ss_sp = stack.data();
  context->uc_stack.ss_size = stack.size() - sizeof(ucontext_t);
  makecontext(context, entry, 0);
  return context;
}

// Not swapcontext(), about which AddressSanitizer warns even when it is told.
void batchmm_switch_stack(void** from, void* to) {
  ucontext_t here;
  volatile bool is_back = false;
  getcontext(&here);
  if (is_back) return;
  is_back = true;
  *from = &here;
  setcontext(static_cast<const ucontext_t*>(to));
  __builtin_unreachable();
}

}  // namespace batchmm::ascend::model
