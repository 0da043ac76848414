#include "cpu/tiling.hpp"

#include <cstdlib>

namespace batchmm::cpu {

Storage::Storage(const Canonical& product, Operand operand) {
  const Axis& lines = product.free_axis(operand);
  const Axis& k = product.inner_k();
  const bool k_contiguous = is_contiguous(k, operand);
  const bool lines_contiguous = is_contiguous(lines, operand);
  unit_stride = k_contiguous || lines_contiguous;
  if (k_contiguous != lines_contiguous) {
    along_k = k_contiguous;
  } else if (unit_stride) {
    along_k = operand == kA;  // Tiles want A by rows and B by rows.
  } else {
    along_k = std::abs(k.stride[operand]) < std::abs(lines.stride[operand]);
  }
  for (int i = 1; i < product.k.size(); ++i) {
    const Axis& inner = product.k[i];
    flat_k &= product.k[i - 1].stride[operand] == inner.stride[operand] * inner.extent;
  }
  whole_chunks = flat_k || k.extent % kSumBlock == 0;
}

}  // namespace batchmm::cpu
