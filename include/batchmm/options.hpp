#pragma once

#include <optional>
#include <string_view>

#include "batchmm/export.h"
#include "batchmm/record.hpp"
#include "batchmm/view.hpp"

namespace batchmm {

/// In the order in which the planner tries them.
enum class Strategy {
  k_zero,
  to_mul,
  stream_k,
  merge_batch,
  iter_batch_broadcast,
  iter_batch_basic,
  iter_batch,
  a_full_load,
  b_full_load,
  asw_basic,
  base,
};
inline constexpr int kStrategyCount = static_cast<int>(Strategy::base) + 1;

BATCHMM_API std::string_view name(Strategy strategy);
/// The inverse of name(); throws Error, listing the names, for any other text.
BATCHMM_API Strategy parse_strategy(std::string_view text);

inline constexpr int kMaxThreads = 1024;

/// The inputs of an Ascend target that no layout shows. Other targets refuse `b_nz` and `on_card`,
/// and ignore the rest.
struct AscendOptions {
  bool hf32 = false;    ///< f32 inputs may be rounded to 10 fraction bits.
  bool b_nz = false;    ///< B is stored in FRACTAL_NZ; its layout gives its shape and transpose.
  int determinism = 0;  ///< CANN's level; above 1, K is never split over cores.
  bool legacy_api = false;  ///< As CANN's attribute offset_x = 128.
  int shift = 0;            ///< Reserved platform: the fixed-point shift; 0 means 42.
  bool l2_bypass = false;   ///< Reserved platform: operands may bypass L2.
  /// Predict a kernel's first launch, as a profile without warm-up sees it, not a later one.
  bool first_launch = false;
  /// Run on a card, not on the device model. Needs a build with NPU_ARCH.
  bool on_card = false;
};

/// For the target "cuda", whose operands are in a GPU's memory.
struct CudaOptions {
  void* stream = nullptr;  ///< The cudaStream_t on which to queue the work. No call waits for it.
  int device = -1;         ///< CUDA's number for the GPU; -1 for the thread's current one.
  bool tf32 = false;       ///< f32 inputs may be rounded to 10 fraction bits.
  /// The operands are in the host's memory after all. Each call then copies them, and waits.
  bool host_memory = false;
};

/// C = alpha * A @ B + beta * addend + bias. With 16-bit inputs, C, the addend and the bias may
/// each be f32; otherwise all have the inputs' type.
struct Options {
  double alpha = 1;
  double beta = 1;                                 ///< With 0 the addend is never read.
  std::optional<ConstView> addend = std::nullopt;  ///< Broadcasts to C, and may be C itself.
  std::optional<ConstView> bias = std::nullopt;    ///< [N], or [batch..., 1, N].
  /// Sum the product over each batch axis that C lacks or has with extent 1, as addbmm does.
  bool sum_batch = false;
  int threads = 0;                                  ///< At most this many; 0 is num_threads().
  std::optional<Strategy> strategy = std::nullopt;  ///< Use this one, not the planner's choice.
  std::string_view target = "cpu";                  ///< One of targets().
  /// If set, the target is the Ascend chip that this describes (docs/ascend.md has the fields).
  const Record* chip = nullptr;
  AscendOptions ascend = {};
  /// Ascend targets: fields of the tiling to set, such as base_m. The others follow from them.
  const Record* tiling = nullptr;
  CudaOptions cuda = {};  ///< Other targets refuse a stream or a device, and ignore the rest.
};

}  // namespace batchmm
