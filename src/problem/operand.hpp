#pragma once

namespace batchmm {

enum Operand { kA, kB, kC, kAddend, kBias, kOperandCount };

}  // namespace batchmm
