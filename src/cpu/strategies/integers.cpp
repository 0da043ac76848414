// Integers of any width and any strides. Sums wrap around, so their order and their sign change
// nothing, and they are taken unsigned.
#include <algorithm>
#include <array>

#include "cpu/strategies/nests.hpp"

namespace batchmm::cpu {
namespace {

// A row's sums stay in L1.
constexpr std::int64_t kColumnsAtOnce = 512;
// A row shorter than this is not worth a loop of its own.
constexpr std::int64_t kShortRow = 4;

template <class T>
class IntegerProduct {
 public:
  IntegerProduct(const Canonical& product, const Addresses& data) : product_(product) {
    for (int operand = 0; operand < kOperandCount; ++operand)
      data_[operand] = reinterpret_cast<T*>(data[operand]);
    if (product.swapped) std::swap(data_[kA], data_[kB]);
  }

  [[nodiscard]] std::int64_t units() const {
    return product_.batches * product_.m.extent * pieces();
  }

  // A unit is one piece of one row of C.
  void run(std::int64_t unit) const {
    const std::int64_t column = unit % pieces() * kColumnsAtOnce;
    const std::int64_t columns = std::min(kColumnsAtOnce, product_.n.extent - column);
    Offsets at{};
    move(at, product_.n, column);
    move(at, product_.m, unit / pieces() % product_.m.extent);
    unravel(product_.batch, unit / pieces() / product_.m.extent,
            [&](const Axis& axis, std::int64_t position) { move(at, axis, position); });

    std::array<T, kColumnsAtOnce> sums;
    std::fill_n(sums.begin(), columns, 0);
    for (std::int64_t k = 0; k < product_.depth; k += product_.inner_k().extent) {
      Offsets from = at;
      unravel(product_.k, k,
              [&](const Axis& axis, std::int64_t position) { move(from, axis, position); });
      add_products(sums.data(), data_[kA] + from[kA], data_[kB] + from[kB], columns);
    }
    const Arithmetic& arithmetic = product_.arithmetic;
    for (std::int64_t j = 0; j < columns; ++j, move(at, product_.n, 1)) {
      Wide value = factor(arithmetic.alpha) * sums[j];
      if (arithmetic.has_addend) value += factor(arithmetic.beta) * data_[kAddend][at[kAddend]];
      if (arithmetic.has_bias) value += data_[kBias][at[kBias]];
      data_[kC][at[kC]] = static_cast<T>(value);
    }
  }

 private:
  using Offsets = PerOperand<std::int64_t>;
  // Narrower types would be promoted to int, whose overflow is undefined.
  using Wide = decltype(T{} + 0U);

  static Wide factor(double whole) { return static_cast<Wide>(static_cast<std::int64_t>(whole)); }
  static void move(Offsets& at, const Axis& axis, std::int64_t position) {
    for (int operand = 0; operand < kOperandCount; ++operand)
      at[operand] += position * axis.stride[operand];
  }
  [[nodiscard]] std::int64_t pieces() const { return ceil_div(product_.n.extent, kColumnsAtOnce); }

  // The inner loop runs along whichever way B is contiguous.
  void add_products(T* __restrict sums, const T* a, const T* b, std::int64_t columns) const {
    const std::int64_t depth = product_.inner_k().extent;
    const std::int64_t a_step = product_.inner_k().stride[kA];
    const std::int64_t b_step = product_.inner_k().stride[kB];
    const std::int64_t b_column = product_.n.stride[kB];
    const auto product = [&](std::int64_t k, std::int64_t column_offset) {
      return Wide{a[k * a_step]} * b[k * b_step + column_offset];
    };
    if (b_column == 1 && columns > kShortRow) {
      std::int64_t k = 0;
      for (; k + 4 <= depth; k += 4) {
        for (std::int64_t j = 0; j < columns; ++j)
          sums[j] += product(k, j) + product(k + 1, j) + product(k + 2, j) + product(k + 3, j);
      }
      for (; k < depth; ++k) {
        for (std::int64_t j = 0; j < columns; ++j) sums[j] += product(k, j);
      }
      return;
    }
    for (std::int64_t j = 0; j < columns; ++j) {
      T sum = 0;
      for (std::int64_t k = 0; k < depth; ++k) sum += product(k, j * b_column);
      sums[j] += sum;
    }
  }

  const Canonical& product_;
  PerOperand<T*> data_;
};

template <class T>
void run_as(const Canonical& canonical, const Addresses& data, int parts, int part) {
  const IntegerProduct<T> product(canonical, data);
  const Range share = even_share(product.units(), parts, part);
  for (std::int64_t unit = share.begin; unit < share.end; ++unit) product.run(unit);
}

[[gnu::flatten]] void run_part(const Canonical& product, const Addresses& data, int parts,
                               int part) {
  switch (size_of(product.dtype())) {
    case 1: return run_as<std::uint8_t>(product, data, parts, part);
    case 2: return run_as<std::uint16_t>(product, data, parts, part);
    case 4: return run_as<std::uint32_t>(product, data, parts, part);
    default: return run_as<std::uint64_t>(product, data, parts, part);
  }
}

#ifdef __x86_64__
// The same loops, which the compiler vectorises for each set.
[[gnu::flatten, gnu::target("avx2")]] void run_part_avx2(const Canonical& product,
                                                         const Addresses& data, int parts,
                                                         int part) {
  run_part(product, data, parts, part);
}
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512vl,avx512dq")]] void run_part_avx512(
    const Canonical& product, const Addresses& data, int parts, int part) {
  run_part(product, data, parts, part);
}
#endif

auto part_runner([[maybe_unused]] Isa isa) {
#ifdef __x86_64__
  if (isa >= Isa::avx2) return isa == Isa::avx2 ? run_part_avx2 : run_part_avx512;
#endif
  return run_part;
}

}  // namespace

void run_integers(const Plan& plan, const Addresses& data) {
  const int parts = team_size(static_cast<int>(plan.tiling.threads));
  const auto run = part_runner(plan.machine.isa);
  run_parts(parts, [&](int part) { run(plan.product, data, parts, part); });
}

}  // namespace batchmm::cpu
