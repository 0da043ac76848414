// The two phases. The first checks a call and lists its steps; the second runs them.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "batchmm/batchmm.hpp"
#include "operand.hpp"
#include "status.hpp"

namespace batchmm::aclnn {

/// The addresses of one run.
struct Run {
  char* workspace;

  [[nodiscard]] void* operator()(const Place& place) const;
  [[nodiscard]] View view(const Place& place) const { return {(*this)(place), place.layout}; }
};

class Executor {
 public:
  explicit Executor(const char* operation) : operation(operation) {}

  /// A run will check that `operand` has an address, with `bytes` behind it.
  void uses(const Operand& operand, std::int64_t bytes);
  void uses(const Operand& operand) { uses(operand, operand.bytes); }
  /// Room in the workspace, for a dense layout.
  Place scratch(const Layout& layout);
  void then(std::function<void(const Run&)> step) { steps_.push_back(std::move(step)); }
  void copy(const Place& from, const Place& to, Signs signs = {});
  /// The place itself, or a copy of it that has the dtype.
  Place as(DType dtype, const Place& place);

  [[nodiscard]] std::uint64_t workspace_bytes() const;
  /// Throws, having written nothing, if a run cannot start.
  void check(const void* workspace, std::uint64_t bytes) const;
  void run(void* workspace) const;

  const char* const operation;
  std::atomic<bool> repeatable = false;
  std::string profile_row;  ///< Logged after each run, unless it is empty.

 private:
  struct Use {
    std::shared_ptr<Tensor> tensor;
    const char* name;
    std::int64_t bytes, element_bytes;
  };

  std::vector<Use> uses_;
  std::vector<std::function<void(const Run&)>> steps_;
  std::uint64_t scratch_bytes_ = 0;
};

/// `build(executor)` is called once none of the `arguments` is null.
aclnnStatus first_phase(const char* operation, std::initializer_list<Argument> arguments,
                        std::uint64_t* workspace_bytes, aclOpExecutor** handle,
                        const std::function<void(Executor&)>& build);
aclnnStatus second_phase(const char* operation, void* workspace, std::uint64_t bytes,
                         aclOpExecutor* handle, aclrtStream stream);

}  // namespace batchmm::aclnn

#define BATCHMM_SECOND_PHASE(operation)                                                          \
  aclnnStatus operation(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,        \
                        aclrtStream stream) {                                                    \
    return batchmm::aclnn::second_phase(#operation, workspace, workspaceSize, executor, stream); \
  }
