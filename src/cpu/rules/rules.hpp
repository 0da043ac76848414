// Each strategy's rule is defined in the file of its name, or of its family.
#pragma once

#include "cpu/rules/blocking.hpp"
#include "cpu/rules/context.hpp"
#include "cpu/rules/costs.hpp"
#include "cpu/rules/dealing.hpp"
#include "cpu/rules/feeding.hpp"
#include "plan/walk.hpp"

namespace batchmm::cpu {

using CpuRule = Rule<Context, Tiling>;

extern const CpuRule kKZero, kToMul, kStreamK, kMergeBatch, kIterBatchBroadcast, kIterBatchBasic,
    kIterBatch, kAFullLoad, kBFullLoad, kAswBasic, kBase;
/// asw_basic for a B that is already in strips, and base for integers.
extern const CpuRule kPrepacked, kIntegers;

}  // namespace batchmm::cpu
