// The way from a finished sum to C: the epilogue, one rounding, and stores that a warp makes side
// by side.
#pragma once

#include "cuda/kernels/device.hpp"

namespace batchmm::cuda {

/// A few evenly spaced elements of an item, for one thread.
struct Run {
  int matrix, row, column;
  int row_step, column_step;
  int count;
};

/// The bytes of a run in one tensor.
struct Places {
  BATCHMM_DEVICE Places(const Params& p, const Item& item, Operand operand, const Run& run)
      : first(p.data[operand] + item.offset[operand] + times(run.matrix, p.group.stride[operand]) +
              times(run.row, p.m.stride[operand]) + times(run.column, p.n.stride[operand])),
        step(times(run.row_step, p.m.stride[operand]) +
             times(run.column_step, p.n.stride[operand])),
        count(run.count) {}

  char* first;
  std::int64_t step;
  int count;
};

template <class T, int kLength>
BATCHMM_DEVICE Pack<Sum<T>, kLength> load_run(const Places& from) {
  using Vector = Stored<T, kLength>;
  if (from.step == kBytes<T> && from.count == kLength &&
      misalignment(from.first, alignof(Vector)) == 0) {
    return widened<T, kLength>(load_global<Vector>(from.first));
  }
  Pack<Sum<T>, kLength> values;
  const Sum<T> first = global_element<T>(from.first);
  BATCHMM_UNROLL()
  for (Sum<T>& value : values.at) value = first;
  if (from.step == 0) return values;
  BATCHMM_UNROLL()
  for (int i = 1; i < kLength; ++i) {
    if (i < from.count) values.at[i] = global_element<T>(from.first + i * from.step);
  }
  return values;
}

/// With kPlain, there is known to be no addend and no bias.
template <class T, bool kPlain, int kLength>
BATCHMM_DEVICE void apply_epilogue(const Params& p, const Item& item, const Run& run,
                                   Pack<Sum<T>, kLength>& sums) {
  const auto load = [&](Operand term) {
    const Places from(p, item, term, run);
    return sizeof(T) == 2 && p.output.is_wide[term] ? load_run<Sum<T>, kLength>(from)
                                                    : load_run<T, kLength>(from);
  };
  const auto factor = [](double wide, float narrow) -> Sum<T> {
    if constexpr (sizeof(T) == 8) return wide;
    return narrow;
  };
  BATCHMM_UNROLL()
  for (Sum<T>& sum : sums.at) sum *= factor(p.output.alpha, p.output.alpha_f32);
  if constexpr (kPlain) return;
  if (p.output.has_addend) {
    const auto addend = load(kAddend);
    BATCHMM_UNROLL()
    for (int i = 0; i < kLength; ++i)
      sums.at[i] = std::fma(factor(p.output.beta, p.output.beta_f32), addend.at[i], sums.at[i]);
  }
  if (p.output.has_bias) {
    const auto bias = load(kBias);
    BATCHMM_UNROLL()
    for (int i = 0; i < kLength; ++i) sums.at[i] += bias.at[i];
  }
}

/// Rounds to C's type. `to` is aligned for the whole vector.
template <class T, int kLength>
BATCHMM_DEVICE void store_results(const Params& p, char* to, const Pack<Sum<T>, kLength>& values) {
  if (sizeof(T) == 2 && !p.output.is_wide[kC]) {
    store_global(to, narrowed<T, kLength>(values));
  } else {
    store_global(to, values);
  }
}

template <class T, int kLength, bool kByVectors, bool kPlain, class Sums>
BATCHMM_DEVICE void write_runs(const Params& p, const Item& item, const Sums& sums_of) {
  const Output& output = p.output;
  const int places = kByVectors ? item.columns / kLength : item.columns;
  const int lines = kByVectors ? item.rows : least(item.rows, output.run_rows);
  for_each_walk(output.crew, places, lines, item.matrices,
                [&](int place, int line, int matrix, int left) {
                  Run run = kByVectors ? Run{matrix, line, place * kLength, 0, 1, kLength}
                                       : Run{matrix, line, place, output.run_rows, 0, kLength};
                  Places to(p, item, kC, run);
                  BATCHMM_UNROLL(1)
                  for (; left > 0; left -= output.crew.step.divisor) {
                    if constexpr (!kByVectors) {
                      run.count = 1;
                      BATCHMM_UNROLL()
                      for (int i = 1; i < kLength; ++i)
                        run.count += run.row + i * run.row_step < item.rows ? 1 : 0;
                    }
                    Pack<Sum<T>, kLength> values = sums_of(run, std::bool_constant<kPlain>());
                    apply_epilogue<T, kPlain>(p, item, run, values);
                    if constexpr (kByVectors) {
                      store_results<T>(p, to.first, values);
                    } else {
                      BATCHMM_UNROLL()
                      for (int i = 0; i < kLength; ++i) {
                        if (i < run.count)
                          store_results<T, 1>(p, to.first + i * to.step, {values.at[i]});
                      }
                    }
                    to.first += output.step;
                    run.row += output.crew.line_step;
                    run.matrix += output.crew.matrix_step;
                  }
                });
}

/// The block writes an item of C. `sums_of(run, is_plain)` gives a pack of kLength sums. A plain
/// item has no addend, no bias and one slice, and its loop half the instructions.
template <class T, int kLength, class Sums>
BATCHMM_DEVICE void write_item(const Params& p, const Item& item, const Sums& sums_of) {
  with_constants(p.output.by_vectors, p.output.is_plain, [&]<bool kByVectors, bool kPlain>() {
    write_runs<T, kLength, kByVectors, kPlain>(p, item, sums_of);
  });
}

template <class T>
BATCHMM_DEVICE int staged_at(const Staging& staging, int slice, int matrix, int row, int column) {
  return staging.at + slice * staging.slice_bytes + matrix * staging.matrix_bytes +
         row * staging.row_bytes + column * kBytes<Sum<T>>;
}

/// Writes an item whose sums are staged, adding its slices in order.
template <class T>
BATCHMM_DEVICE void write_staged(const Params& p, const Item& item) {
  constexpr int kLength = kVectorSums<T>;
  using Sums = Pack<Sum<T>, kLength>;
  write_item<T, kLength>(p, item, [&](const Run& run, auto is_plain) {
    const auto load = [&](int slice) {
      const int at = staged_at<T>(p.staging, slice, run.matrix, run.row, run.column);
      if (run.column_step == 1) return load_shared<Sums>(at);
      Sums part{};
      BATCHMM_UNROLL()
      for (int i = 0; i < kLength; ++i) {
        if (i < run.count)
          part.at[i] = load_shared<Sum<T>>(at + i * run.row_step * p.staging.row_bytes);
      }
      return part;
    };
    Sums total = load(0);
    BATCHMM_UNROLL(1)
    for (int slice = 1; !is_plain.value && slice < p.units.slices.divisor; ++slice) {
      const Sums part = load(slice);
      BATCHMM_UNROLL()
      for (int i = 0; i < kLength; ++i) total.at[i] += part.at[i];
    }
    return total;
  });
}

}  // namespace batchmm::cuda
