// What the planner decides. docs/ascend.md explains each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ascend/tiling_key.hpp"

namespace batchmm::ascend {

/// Empty where the strategy gives it no value.
using Setting = std::optional<std::int64_t>;

struct Tiling {
  bool operator==(const Tiling&) const = default;

  TilingKey key;
  std::int64_t cores = 0;  ///< Launched: vector cores for k_zero and to_mul, else cube cores.
  Setting base_m, base_n, base_k, used_cores;
  Setting m_l1, n_l1, k_l1;
  Setting step_m, step_n, step_ka, step_kb, depth_a, depth_b;
  Setting l1_buffers, l0c_buffers, ub_buffers;
  Setting batch_l1, batch_l0, batch_out, bcast_level;
  Setting k_per_core, k_splits, tail_split_m, tail_split_n, window;
  Setting l2_bypass, workspace;
  Setting vec_batch_per_core, vec_batch_per_round, vec_last_round, vec_last_core,
      vec_last_core_batch;
  Setting zero_elems;
  // CANN's plans leave these to the kernel.
  Setting l0_buffers, unit_flag, tile_order, core_m, core_n;
};

struct TilingField {
  std::string_view name;
  Setting Tiling::*member;
};

inline constexpr auto kTilingFields = std::to_array<TilingField>({
    {"base_m", &Tiling::base_m},
    {"base_n", &Tiling::base_n},
    {"base_k", &Tiling::base_k},
    {"used_cores", &Tiling::used_cores},
    {"m_l1", &Tiling::m_l1},
    {"n_l1", &Tiling::n_l1},
    {"k_l1", &Tiling::k_l1},
    {"step_m", &Tiling::step_m},
    {"step_n", &Tiling::step_n},
    {"step_ka", &Tiling::step_ka},
    {"step_kb", &Tiling::step_kb},
    {"depth_a", &Tiling::depth_a},
    {"depth_b", &Tiling::depth_b},
    {"l1_buffers", &Tiling::l1_buffers},
    {"l0c_buffers", &Tiling::l0c_buffers},
    {"ub_buffers", &Tiling::ub_buffers},
    {"batch_l1", &Tiling::batch_l1},
    {"batch_l0", &Tiling::batch_l0},
    {"batch_out", &Tiling::batch_out},
    {"bcast_level", &Tiling::bcast_level},
    {"k_per_core", &Tiling::k_per_core},
    {"k_splits", &Tiling::k_splits},
    {"tail_split_m", &Tiling::tail_split_m},
    {"tail_split_n", &Tiling::tail_split_n},
    {"window", &Tiling::window},
    {"l2_bypass", &Tiling::l2_bypass},
    {"workspace", &Tiling::workspace},
    {"vec_batch_per_core", &Tiling::vec_batch_per_core},
    {"vec_batch_per_round", &Tiling::vec_batch_per_round},
    {"vec_last_round", &Tiling::vec_last_round},
    {"vec_last_core", &Tiling::vec_last_core},
    {"vec_last_core_batch", &Tiling::vec_last_core_batch},
    {"zero_elems", &Tiling::zero_elems},
    {"l0_buffers", &Tiling::l0_buffers},
    {"unit_flag", &Tiling::unit_flag},
    {"tile_order", &Tiling::tile_order},
    {"core_m", &Tiling::core_m},
    {"core_n", &Tiling::core_n},
});

}  // namespace batchmm::ascend
