#include "executor.hpp"

#include "device.hpp"
#include "memory.hpp"
#include "profile_log.hpp"
#include "registry.hpp"

namespace batchmm::aclnn {
namespace {

constexpr std::uint64_t kAlignment = 64;

std::uint64_t aligned(std::uint64_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

template <class Change>
aclnnStatus change_executor(const char* function, aclOpExecutor* handle, const Change& change) {
  return guarded(function, kPlanning, [&] {
    require_present({{"executor", handle}}, ACLNN_ERR_INNER_NULLPTR);
    change(*look_up<Executor>(handle, "the executor"));
  });
}

void set_address(const aclTensor* tensor, void* address) {
  require_present({{"tensor", tensor}}, ACLNN_ERR_INNER_NULLPTR);
  look_up<Tensor>(tensor, "tensor")->data = address;
}

void set_address(const aclTensorList* tensors, std::size_t index, void* address) {
  require_present({{"tensors", tensors}}, ACLNN_ERR_INNER_NULLPTR);
  const auto list = look_up<TensorList>(tensors, "tensors");
  if (index >= list->members.size())
    refuse("relativeIndex is ", index, ", but the list has ", list->members.size(), " tensors");
  set_address(list->members[index], address);
}

}  // namespace

void* Run::operator()(const Place& place) const {
  return (place.tensor ? static_cast<char*>(place.tensor->data.load()) : workspace) + place.offset;
}

void Executor::uses(const Operand& operand, std::int64_t bytes) {
  if (bytes > 0)
    uses_.push_back({operand.tensor, operand.name, bytes, size_of(operand.layout.dtype)});
}

Place Executor::scratch(const Layout& layout) {
  const auto offset = static_cast<std::int64_t>(scratch_bytes_);
  scratch_bytes_ += aligned(layout.size() * size_of(layout.dtype));
  return {layout, nullptr, offset};
}

void Executor::copy(const Place& from, const Place& to, Signs signs) {
  then([=, conversion = Conversion(from.layout, to.layout, signs)](const Run& at) {
    conversion.run(at(from), at(to));
  });
}

Place Executor::as(DType dtype, const Place& place) {
  if (place.layout.dtype == dtype) return place;
  Place converted = scratch(dense_like(place.layout, dtype));
  copy(place, converted);
  return converted;
}

// With room to align a workspace that lies anywhere.
std::uint64_t Executor::workspace_bytes() const {
  return scratch_bytes_ == 0 ? 0 : scratch_bytes_ + kAlignment;
}

void Executor::check(const void* workspace, std::uint64_t bytes) const {
  if (bytes < workspace_bytes())
    refuse("workspaceSize is ", bytes, ", but this call needs ", workspace_bytes());
  require_within_buffer(workspace, workspace_bytes(), "workspace", ACLNN_ERR_PARAM_INVALID);
  for (const Use& use : uses_) {
    const void* data = use.tensor->data;
    if (data == nullptr)
      fail(ACLNN_ERR_PARAM_NULLPTR, use.name, " has elements, but its address is null");
    if (reinterpret_cast<std::uintptr_t>(data) % use.element_bytes != 0)
      refuse(use.name, "'s address is not aligned to its ", use.element_bytes, "-byte elements");
    require_within_buffer(data, use.bytes, use.name, ACLNN_ERR_PARAM_INVALID);
  }
}

void Executor::run(void* workspace) const {
  const auto address = reinterpret_cast<std::uintptr_t>(workspace);
  const Run at{static_cast<char*>(workspace) +
               (scratch_bytes_ == 0 ? 0 : aligned(address) - address)};
  for (const auto& step : steps_) step(at);
  if (!profile_row.empty()) log_profile_row(profile_row);
}

aclnnStatus first_phase(const char* operation, std::initializer_list<Argument> arguments,
                        std::uint64_t* workspace_bytes, aclOpExecutor** handle,
                        const std::function<void(Executor&)>& build) {
  return guarded(operation, kPlanning, [&] {
    require_present(arguments);
    require_present({{"workspaceSize", workspace_bytes}, {"executor", handle}});
    const auto executor = std::make_shared<Executor>(operation);
    build(*executor);
    *handle = static_cast<aclOpExecutor*>(Registry<Executor>::instance().add(executor));
    *workspace_bytes = executor->workspace_bytes();
  });
}

aclnnStatus second_phase(const char* operation, void* workspace, std::uint64_t bytes,
                         aclOpExecutor* handle, aclrtStream stream) {
  return guarded(operation, {ACLNN_ERR_RUNTIME_ERROR, ACLNN_ERR_RUNTIME_ERROR}, [&] {
    require_present({{"executor", handle}});
    if (bytes > 0) require_present({{"workspace", workspace}});
    const auto executor = look_up<Executor>(handle, "the executor");
    require_device(ACLNN_ERR_RUNTIME_ERROR);
    require_stream(stream, ACLNN_ERR_RUNTIME_ERROR);
    executor->check(workspace, bytes);
    if (!executor->repeatable) take_out<Executor>(handle, "the executor");
    executor->run(workspace);
  });
}

}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  return change_executor(__func__, executor, [](Executor& found) { found.repeatable = true; });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return change_executor(__func__, executor,
                         [&](Executor&) { take_out<Executor>(executor, "the executor"); });
}

// The address lives in the descriptor, so the kind of tensor and its index do not matter.
#define BATCHMM_ADDRESS_SETTERS(prefix, kind)                                                  \
  aclnnStatus prefix##kind##TensorAddr(aclOpExecutor* executor, size_t /*index*/,              \
                                       aclTensor* tensor, void* addr) {                        \
    return change_executor(__func__, executor, [&](Executor&) { set_address(tensor, addr); }); \
  }                                                                                            \
  aclnnStatus prefix##Dynamic##kind##TensorAddr(aclOpExecutor* executor, size_t /*irIndex*/,   \
                                                size_t relativeIndex, aclTensorList* tensors,  \
                                                void* addr) {                                  \
    return change_executor(__func__, executor,                                                 \
                           [&](Executor&) { set_address(tensors, relativeIndex, addr); });     \
  }

BATCHMM_ADDRESS_SETTERS(aclSet, )
BATCHMM_ADDRESS_SETTERS(aclSet, Input)
BATCHMM_ADDRESS_SETTERS(aclSet, Output)
BATCHMM_ADDRESS_SETTERS(AclSet, )
BATCHMM_ADDRESS_SETTERS(AclSet, Input)
BATCHMM_ADDRESS_SETTERS(AclSet, Output)
