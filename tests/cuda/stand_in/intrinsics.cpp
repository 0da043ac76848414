// cp.async, ldmatrix and mma.m16n8k16, as the PTX manual defines them.
#include "intrinsics.hpp"

#include <cmath>

#include "state.hpp"

namespace batchmm::cuda {

void start_copy(int to, const char* from, int valid, int bytes) {
  if (valid < 0 || valid > bytes) stand_in::fault("a copy of ", bytes, " bytes reads ", valid);
  // compute-sanitizer counts the bytes that become zeros as read too.
  if (valid > 0) stand_in::check_global(from, bytes, bytes);
  stand_in::Thread& thread = stand_in::this_thread();
  thread.shared->start_copy(thread.index, to, bytes);
  stand_in::Copy copy{to, bytes, {}};
  std::memcpy(copy.value.data(), from, valid);
  thread.copy_groups.back().push_back(copy);
}

// No copy lands any sooner than it must.
void finish_copies(std::size_t all_but) {
  stand_in::Thread& thread = stand_in::this_thread();
  for (; thread.copy_groups.size() > all_but + 1; thread.copy_groups.pop_front()) {
    for (const stand_in::Copy& copy : thread.copy_groups.front())
      thread.shared->finish_copy(thread.index, copy.to, copy.value.data(), copy.bytes);
  }
}

template <bool kTransposed>
Words load_fragments(int row_at) {
  struct Lane {
    Pack<std::uint16_t, 8> row;
    Words loaded;
  } own{load_shared<Pack<std::uint16_t, 8>>(row_at), {}};
  const stand_in::WarpOperation exchange = [](std::span<void* const> lanes) {
    for (int lane = 0; lane < 32; ++lane) {
      for (int element = 0; element < 8; ++element) {
        const int matrix = element / 2;
        int row = lane / 4;
        int column = lane % 4 * 2 + element % 2;
        if (kTransposed) std::swap(row, column);
        const std::uint32_t value = static_cast<Lane*>(lanes[8 * matrix + row])->row.at[column];
        static_cast<Lane*>(lanes[lane])->loaded.at[matrix] |= value << 16 * (element % 2);
      }
    }
  };
  stand_in::meet_warp(exchange, &own);
  return own.loaded;
}

template <class T>
void multiply_fragments(Pack<float, 4>& sums, const Words& a, std::uint32_t b_low,
                        std::uint32_t b_high) {
  struct Lane {
    Pack<float, 4>& sums;
    const Words& a;
    std::uint32_t b[2];
  } own{sums, a, {b_low, b_high}};
  const stand_in::WarpOperation multiply = [](std::span<void* const> lanes) {
    double a_values[16][16];
    double b_values[16][8];
    for (int lane = 0; lane < 32; ++lane) {
      const Lane& given = *static_cast<Lane*>(lanes[lane]);
      const int group = lane / 4;
      for (int i = 0; i < 8; ++i) {
        const int k = lane % 4 * 2 + i % 2;
        const int shift = 16 * (i % 2);
        const int row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
        a_values[row][i < 4 ? k : k + 8] = widen_low<T>(given.a.at[i / 2] >> shift);
        if (i < 4) b_values[i < 2 ? k : k + 8][group] = widen_low<T>(given.b[i / 2] >> shift);
      }
    }
    for (int lane = 0; lane < 32; ++lane) {
      for (int i = 0; i < 4; ++i) {
        float& sum = static_cast<Lane*>(lanes[lane])->sums.at[i];
        double exact = sum;
        for (int k = 0; k < 16; ++k)
          exact += a_values[lane / 4 + (i < 2 ? 0 : 8)][k] * b_values[k][lane % 4 * 2 + i % 2];
        // The manual leaves the rounding open. Tensor cores are known to truncate.
        sum = static_cast<float>(exact);
        if (std::isfinite(sum) && std::abs(sum) > std::abs(exact)) sum = std::nextafter(sum, 0.0F);
      }
    }
  };
  stand_in::meet_warp(multiply, &own);
}

template Words load_fragments<false>(int);
template Words load_fragments<true>(int);
template void multiply_fragments<bf16>(Pack<float, 4>&, const Words&, std::uint32_t, std::uint32_t);
template void multiply_fragments<f16>(Pack<float, 4>&, const Words&, std::uint32_t, std::uint32_t);

}  // namespace batchmm::cuda
