#include <array>

#include "batchmm/options.hpp"
#include "problem/names.hpp"

namespace batchmm {
namespace {
constexpr std::array<std::string_view, kStrategyCount> kNames{"k_zero",
                                                              "to_mul",
                                                              "stream_k",
                                                              "merge_batch",
                                                              "iter_batch_broadcast",
                                                              "iter_batch_basic",
                                                              "iter_batch",
                                                              "a_full_load",
                                                              "b_full_load",
                                                              "asw_basic",
                                                              "base"};
}

std::string_view name(Strategy strategy) { return kNames.at(static_cast<std::size_t>(strategy)); }

Strategy parse_strategy(std::string_view text) {
  return parse_name<Strategy>("strategy", kNames, text);
}

}  // namespace batchmm
