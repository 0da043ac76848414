// The cube's product. The order of its additions is not published. Here each beat sums its
// products in order from zero and then adds them to L0C, so a result does not depend on the blocks.
#include <cmath>

#include "ascend/model/calls/call.hpp"
#include "batchmm/ascend_model/ascendc_cube.hpp"

namespace batchmm::ascend::model {
namespace {

constexpr std::int64_t kRowsAtOnce = 4;

// Without fused multiply-adds, every version gives the same bits.
#ifdef __x86_64__
#define BATCHMM_FOR_WIDE_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define BATCHMM_FOR_WIDE_VECTORS
#endif

// Adds one beat to `rows` rows of 16 sums. A row of `a` has `width` elements; one of `b` has 16.
BATCHMM_FOR_WIDE_VECTORS void add_beat(float* __restrict sums, const float* a, const float* b,
                                       std::int64_t rows, std::int64_t width, std::int64_t depth) {
  for (std::int64_t first = 0; first < rows; first += kRowsAtOnce) {
    std::array<std::array<float, kCube>, kRowsAtOnce> beat{};
    for (std::int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < kRowsAtOnce; ++row) {
        const float factor = a[(first + row) * width + k];
#pragma omp simd
        for (std::int64_t column = 0; column < kCube; ++column)
          beat[row][column] += factor * b[k * kCube + column];
      }
    }
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < kRowsAtOnce; ++row) {
#pragma omp simd
      for (std::int64_t column = 0; column < kCube; ++column)
        sums[(first + row) * kCube + column] += beat[row][column];
    }
  }
}

void round_to_hf32(std::span<float> numbers, bool ties_away) {
  constexpr int kDropped = 13;
  constexpr std::uint32_t kHalf = 1U << (kDropped - 1);
  for (float& number : numbers) {
    if (std::isnan(number)) continue;
    const auto bits = std::bit_cast<std::uint32_t>(number);
    const std::uint32_t nudge = ties_away ? kHalf : kHalf - 1 + (bits >> kDropped & 1);
    number = std::bit_cast<float>((bits + nudge) >> kDropped << kDropped);
  }
}

struct Product {
  void operator()() const {
    const Values left = load(a, m, is_vector);
    const Values right = load(b, n, false);
    start_sums();
    add_products(left, right);
    add_taints(line_taints(left, m, Space::l0a), line_taints(right, n, Space::l0b));
    if (!controls.passes_infinities)
      saturate({sums(), static_cast<std::size_t>(padded(m) * padded(n))}, DType::f32);
  }

  [[nodiscard]] std::int64_t width() const { return kBlockBytes / size_of(dtype); }
  [[nodiscard]] float* sums() const {
    return reinterpret_cast<float*>(c.memory->bytes() + c.region.start);
  }

  // Both operands lie in strips along K, each with one line after another.
  [[nodiscard]] Values load(const Operand& operand, std::int64_t lines, bool flat) const {
    const std::int64_t strips = ceil_div(k, width());
    const std::int64_t strip = padded(lines) * width();
    Values values(strips * strip);
    for (std::int64_t i = 0; i < strips; ++i) {
      operand.memory->load(operand.region.start + i * kBlockBytes * (flat ? 1 : padded(lines)),
                           dtype, values, i * strip, lines * width());
    }
    if (controls.hf32 && dtype == DType::f32)
      round_to_hf32(values.numbers, controls.hf32_ties_away);
    return values;
  }

  // Sums in the padding mean nothing, so they count as unwritten.
  [[nodiscard]] std::vector<Taint> line_taints(const Values& values, std::int64_t lines,
                                               Space space) const {
    std::vector<Taint> taints(lines);
    taints.resize(padded(lines), taint_of(space));
    const Taint any = combined(values.taints);
    for (std::int64_t first = 0; any != 0 && first < k; first += width()) {
      for (std::int64_t line = 0; line < lines; ++line) {
        taints[line] |= combined(
            std::span(values.taints)
                .subspan(first * padded(lines) + line * width(), std::min(width(), k - first)));
      }
    }
    return taints;
  }

  void start_sums() const {
    if (starts_at_zero) return c.memory->clear(c.region.start, c.region.run, 0);
    for (std::int64_t strip = 0; has_bias && strip * kCube < n; ++strip) {
      for (std::int64_t row = 0; row < padded(m); ++row) {
        c.memory->copy(c.region.start + (strip * padded(m) + row) * kSumRowBytes, *bias.memory,
                       bias.region.start + strip * kSumRowBytes, kSumRowBytes);
      }
    }
  }

  void add_products(const Values& left, const Values& right) const {
    std::array<float, kCube * kCube> fractal{};
    for (std::int64_t column = 0; column < n; column += kCube) {
      for (std::int64_t first = 0; first < k; first += width()) {
        const float* lines = &right.numbers[first * padded(n) + column * width()];
        for (std::int64_t line = 0; line < kCube; ++line) {
          for (std::int64_t i = 0; i < width(); ++i)
            fractal[i * kCube + line] = lines[line * width() + i];
        }
        add_beat(sums() + column * padded(m), &left.numbers[first * padded(m)], fractal.data(), m,
                 width(), std::min(width(), k - first));
      }
    }
  }

  void add_taints(const std::vector<Taint>& rows, const std::vector<Taint>& columns) const {
    std::array<Taint, kSumRowBytes> each{};
    for (std::int64_t column = 0; column < n; column += kCube) {
      Taint any = 0;
      for (std::size_t i = 0; i < each.size(); ++i)
        any |= each[i] = columns[column + i / kSumBytes];
      for (std::int64_t row = 0; row < padded(m); ++row) {
        if ((any | rows[row]) == 0) continue;
        c.memory->add_taint(c.region.start + (column * padded(m) + row * kCube) * kSumBytes, each,
                            rows[row]);
      }
    }
  }

  Operand c, a, b, bias;
  DType dtype;
  std::int64_t m, n, k;
  bool has_bias, starts_at_zero, is_vector;
  Controls controls;
};

}  // namespace

void mmad(const Place& c, const Place& a, const Place& b, const Place* bias, DType dtype,
          const AscendC::MmadParams& params, Site site) {
  constexpr std::int64_t kMaxExtent = 4095;
  const Call call("Mmad", site);
  const std::int64_t m = params.m;
  const std::int64_t n = params.n;
  const std::int64_t k = params.k;
  if (m == 0 || n == 0 || k == 0) return;
  call.require_range("m", m, 0, kMaxExtent);
  call.require_range("n", n, 0, kMaxExtent);
  call.require_range("k", k, 0, kMaxExtent);
  if (params.unitFlag != 0) call.require_range("unitFlag", params.unitFlag, 2, 3);

  const bool is_vector = m == 1 && !params.disableGemv;
  const bool has_bias = !params.cmatrixInitVal && (bias != nullptr || params.cmatrixSource);
  const std::int64_t line_bytes = round_up(k * size_of(dtype), kBlockBytes);
  const Operand sums = call.operand("destination", c, Space::l0c, kSumFractalBytes,
                                    {0, padded(m) * padded(n) * kSumBytes});
  const Operand left = call.operand("A", a, Space::l0a, kFractalBytes,
                                    {0, (is_vector ? 1 : padded(m)) * line_bytes});
  const Operand right =
      call.operand("B", b, Space::l0b, kFractalBytes, {0, padded(n) * line_bytes});
  // Without a bias, an empty read of the sums stands in for it.
  const Operand start =
      has_bias ? call.operand("bias", bias ? *bias : Place{.space = Space::bias_table},
                              Space::bias_table, kSumRowBytes, {0, padded(n) * kSumBytes})
               : Operand{sums.memory, {}, nullptr, false};

  const Controls controls = call.caller.controls;
  Instruction& instruction = call.work(
      Pipe::cube, Costs::mmad(m, n, k, size_of(dtype), controls.hf32), Costs::kMmadLatency);
  instruction.unit_flag = params.unitFlag;
  instruction.units = sums.region;
  if (!call.machine.options.moves_data) return;
  call.compute(instruction, {left.read(), right.read(), start.read(), sums.write()},
               Product{sums, left, right, start, dtype, m, n, k, has_bias, params.cmatrixInitVal,
                       is_vector, controls},
               (m / kCube) * (n / kCube) >= kSelfOrderingFractals);
}

}  // namespace batchmm::ascend::model
