#include "ascend/tiling_key.hpp"

#include <algorithm>
#include <array>

#include "problem/fail.hpp"

namespace batchmm::ascend {
namespace {

struct BitField {
  const char* name;
  int shift, width;
};

constexpr BitField kApi{"api", 0, 4};
constexpr BitField kTransA{"trans_a", 4, 2};
constexpr BitField kTransB{"trans_b", 6, 2};
constexpr BitField kBatchMode{"batch_mode", 8, 4};
constexpr BitField kCompute{"compute", 12, 4};
constexpr BitField kResident{"resident", 16, 4};
constexpr BitField kFixpipe{"fixpipe", 20, 4};
constexpr int kKeyBits = 24;

template <class Value>
std::int64_t put(const BitField& field, Value value) {
  return static_cast<std::int64_t>(value) << field.shift;
}

template <class Value>
Value take(std::int64_t key, const BitField& field, Value last) {
  const std::int64_t value = key >> field.shift & ((1 << field.width) - 1);
  if (value > static_cast<std::int64_t>(last)) {
    fail(key, " is no tiling key: its field ", field.name, " is ", value, ", above ",
         static_cast<int>(last));
  }
  return static_cast<Value>(value);
}

// The keys that the planner gives, apart from their transposes and fixpipe.
struct Kernel {
  Strategy strategy;
  Api api;
  BatchMode batch_mode = BatchMode::plain;
  Compute compute = Compute::ordinary;
  Resident resident = Resident::none;
};

constexpr std::array<Kernel, 17> kKernels{{
    {Strategy::k_zero, Api::basic, {}, Compute::zero_fill},
    {Strategy::to_mul, Api::basic, BatchMode::outer_product},
    {Strategy::stream_k, Api::basic, {}, Compute::split_k},
    {Strategy::stream_k, Api::tensor, {}, Compute::split_k},
    {Strategy::merge_batch, Api::basic, BatchMode::merged},
    {Strategy::iter_batch_broadcast, Api::tensor, BatchMode::groups_sharing_a},
    {Strategy::iter_batch_broadcast, Api::tensor, BatchMode::groups_sharing_b},
    {Strategy::iter_batch_basic, Api::basic, BatchMode::groups},
    {Strategy::iter_batch, Api::high_level, BatchMode::groups},
    {Strategy::a_full_load, Api::basic, {}, {}, Resident::a},
    {Strategy::a_full_load, Api::tensor, {}, {}, Resident::a},
    {Strategy::b_full_load, Api::basic, {}, {}, Resident::b},
    {Strategy::b_full_load, Api::tensor, {}, {}, Resident::b},
    {Strategy::asw_basic, Api::basic},
    {Strategy::asw_basic, Api::tensor},
    {Strategy::base, Api::high_level},
    {Strategy::base, Api::tensor, BatchMode::broadcast},
}};

}  // namespace

std::int64_t TilingKey::encode() const {
  return put(kApi, api) | put(kTransA, trans_a) | put(kTransB, trans_b) |
         put(kBatchMode, batch_mode) | put(kCompute, compute) | put(kResident, resident) |
         put(kFixpipe, fixpipe);
}

TilingKey TilingKey::decode(std::int64_t key) {
  if (key >> kKeyBits != 0) fail(key, " is no tiling key: a key has ", kKeyBits, " bits");
  return {take(key, kApi, Api::tensor),
          take(key, kTransA, true),
          take(key, kTransB, true),
          take(key, kBatchMode, BatchMode::groups_sharing_b),
          take(key, kCompute, Compute::zero_fill),
          take(key, kResident, Resident::both),
          take(key, kFixpipe, Fixpipe::two_vector_cores)};
}

std::optional<Strategy> TilingKey::strategy() const {
  const auto* kernel = std::ranges::find_if(kKernels, [this](const Kernel& other) {
    return other.api == api && other.batch_mode == batch_mode && other.compute == compute &&
           other.resident == resident;
  });
  if (kernel == kKernels.end()) return std::nullopt;
  const Strategy found = kernel->strategy;
  const bool uses_cube = found != Strategy::k_zero && found != Strategy::to_mul;
  const bool may_use_pairs = found == Strategy::stream_k || found == Strategy::iter_batch_basic;
  if (!uses_cube && (trans_a || trans_b)) return std::nullopt;
  if (fixpipe == Fixpipe::to_memory || (may_use_pairs && fixpipe == Fixpipe::two_vector_cores))
    return found;
  return std::nullopt;
}

}  // namespace batchmm::ascend
