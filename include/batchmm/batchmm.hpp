// batchmm's C++20 API. Every function may be called from any number of threads at once, and reports
// failure by throwing batchmm::Error.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "batchmm/conversion.hpp"
#include "batchmm/dtype.hpp"
#include "batchmm/error.hpp"
#include "batchmm/export.h"
#include "batchmm/options.hpp"
#include "batchmm/profile.hpp"
#include "batchmm/record.hpp"
#include "batchmm/view.hpp"

namespace batchmm {

/// C[batch..., M, N] = alpha * A[batch..., M, K] @ B[batch..., K, N] + beta * addend + bias.
/// Batch axes broadcast by NumPy's rules. C may overlap an input, but not itself.
BATCHMM_API void matmul(const ConstView& a, const ConstView& b, const View& c,
                        const Options& options = {});

/// The shape of A @ B: the broadcast batch axes, then M and N.
BATCHMM_API Dims product_shape(const Dims& a, const Dims& b);

/// A two-operand equation in NumPy's notation, such as "bhqd,bhkd->bhqk", as one strided product.
/// `options` may have no addend and no bias.
BATCHMM_API void einsum(std::string_view equation, const ConstView& a, const ConstView& b,
                        const View& c, const Options& options = {});

/// The shape that einsum() gives.
BATCHMM_API Dims einsum_shape(std::string_view equation, const Dims& a, const Dims& b);

/// A copy of a constant B, laid out for this CPU's kernels. Copies of it are cheap and share one
/// state, which never changes.
class BATCHMM_API Packed {
 public:
  explicit Packed(const ConstView& b);

  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Dims shape() const;
  /// The memory that it holds.
  [[nodiscard]] std::int64_t bytes() const;
  /// Writes B's elements to `to`, which has its shape and dtype.
  void unpack(const View& to) const;

 private:
  friend void matmul(const ConstView&, const Packed&, const View&, const Options&);
  struct State;
  std::shared_ptr<const State> state_;
};

/// Gives the same bits as with B itself. With a summed batch, a forced strategy or another
/// target, B is first unpacked. It stays in the host's memory, so cuda needs `host_memory`.
BATCHMM_API void matmul(const ConstView& a, const Packed& b, const View& c, const Options& options);
inline void matmul(const ConstView& a, const Packed& b, const View& c) { matmul(a, b, c, {}); }

/// The addresses of the epilogue's operands in one run of a plan.
struct EpilogueData {
  const void* addend = nullptr;
  const void* bias = nullptr;
};

/// B in FRACTAL_NZ, which pads each matrix: [batch..., strips, bands, 16, the strip's width].
BATCHMM_API Dims nz_shape(const Layout& b);
BATCHMM_API std::int64_t nz_bytes(const Layout& b);
/// Writes B to `nz`, in the form that AscendOptions::b_nz asks for. Its layout is then that of a
/// dense B, transposed if this one is stored so.
BATCHMM_API void to_nz(const ConstView& b, void* nz);
/// The inverse.
BATCHMM_API void from_nz(const void* nz, const View& b);

class Tuning;

/// A product checked and planned once, to run many times. Copies are cheap and share one state,
/// which never changes.
class BATCHMM_API Plan {
 public:
  /// Reads layouts only: the addresses in views, those in `options` too, are not kept.
  Plan(const Layout& a, const Layout& b, const Layout& c, const Options& options = {});

  /// Multiplies tensors that have the planned layouts. An Ascend target runs its kernels on the
  /// device model.
  void run(const void* a, const void* b, void* c, const EpilogueData& epilogue = {}) const;
  /// The same on another cudaStream_t than the planned one. Target cuda only.
  void run_on(void* stream, const void* a, const void* b, void* c,
              const EpilogueData& epilogue = {}) const;
  /// As run(), for a plan with CudaOptions::host_memory. It also multiplies `runs` more times, and
  /// returns the GPU's mean time for one of those, in seconds, without the copies.
  [[nodiscard]] double time_on_gpu(int runs, const void* a, const void* b, void* c,
                                   const EpilogueData& epilogue = {}) const;

  [[nodiscard]] Strategy strategy() const;
  /// The most threads that a run uses; for an Ascend target, the cores that are launched; for
  /// cuda, 1.
  [[nodiscard]] int threads() const;
  /// Lines of text: the problem, why each earlier strategy declined, and the winner's tiling.
  [[nodiscard]] std::string explain() const;
  /// The same as a flat record, with the same fields for every plan of one target.
  [[nodiscard]] Record record() const;
  /// A picture of which core takes which work in which round. Throws Error unless the target is an
  /// Ascend chip.
  [[nodiscard]] std::string svg() const;
  /// Times the kernels on the device model, without data. Ascend targets only.
  [[nodiscard]] Profile profile() const;
  /// Searches the model for a faster plan. A forced strategy, and fields that were set, stay as
  /// they are. Ascend targets only.
  [[nodiscard]] Tuning tune() const;

 private:
  struct State;
  explicit Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// einsum(), checked and planned once.
BATCHMM_API Plan einsum_plan(std::string_view equation, const Layout& a, const Layout& b,
                             const Layout& c, const Options& options = {});

/// The outcome of Plan::tune(). Its times are predicted.
class BATCHMM_API Tuning {
 public:
  /// Runs like any other plan, and is never predicted to be slower than the one that was tuned.
  [[nodiscard]] const Plan& best() const { return best_; }
  /// Lines of text: both plans side by side, the options that give the best one, and what a user of
  /// stock CANN could change instead.
  [[nodiscard]] const std::string& explain() const { return explanation_; }
  [[nodiscard]] const Record& record() const { return record_; }

 private:
  friend class Plan;
  Tuning(Plan best, std::string explanation, Record record)
      : best_(std::move(best)), explanation_(std::move(explanation)), record_(std::move(record)) {}

  Plan best_;
  std::string explanation_;
  Record record_;
};

/// The most threads that a call uses by default.
BATCHMM_API int num_threads();
/// Sets that number for the whole process. 0 restores the default, which follows OMP_NUM_THREADS,
/// or else the CPU affinity and the cgroup quota.
BATCHMM_API void set_num_threads(int threads);

/// "cpu", "cuda", then the built-in Ascend chips. Any build can plan for all of them.
BATCHMM_API std::vector<std::string> targets();

/// Every field of a built-in Ascend chip, to change and pass as Options::chip.
BATCHMM_API Record describe_chip(std::string_view target);

/// The GPU that plans for cuda are made for, by CudaOptions::device. Its field `present` is 0 if
/// that is only the description of an H100, since this build or this machine can use no GPU.
BATCHMM_API Record describe_gpu(int device = -1);

/// The fields of a BatchMatMulV3 tiling key, and the strategy that it selects. Throws Error for a
/// number that is no such key.
BATCHMM_API Record decode_tiling_key(std::int64_t key);

BATCHMM_API std::string_view version();

/// The fields version, cpu, isa, threads, l1_bytes, l2_bytes, l3_bytes and targets.
BATCHMM_API Record info();

}  // namespace batchmm
