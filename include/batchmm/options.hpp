#pragma once

#include <optional>
#include <string_view>

#include "batchmm/export.h"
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
  std::string_view target = "cpu";
};

}  // namespace batchmm
