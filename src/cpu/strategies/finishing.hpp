#pragma once

#include "cpu/kernels/kernel_set.hpp"

namespace batchmm::cpu {

/// Takes a block of sums through the epilogue to C. Short rows are first joined into long ones,
/// which fill the vectors.
void finish_block(const KernelSet& kernels, Epilogue epilogue, Grid sums, Extents extents);

}  // namespace batchmm::cpu
