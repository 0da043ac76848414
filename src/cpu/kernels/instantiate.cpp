// Compiled once for each instruction set and element type, with that set's compiler flags.
#include BATCHMM_ISA_HEADER
#include "cpu/kernels/make_kernel_set.hpp"

namespace batchmm::cpu {

template <>
const KernelSet& kernel_set<Isa::BATCHMM_ISA_NAMESPACE, BATCHMM_ELEMENT>() {
  static constexpr KernelSet kSet = BATCHMM_ISA_NAMESPACE::make_kernel_set<BATCHMM_ELEMENT>();
  return kSet;
}

}  // namespace batchmm::cpu
