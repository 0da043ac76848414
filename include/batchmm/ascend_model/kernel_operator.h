// Stands in for CANN's header of this name, so that an Ascend C kernel compiles as ordinary C++20
// and runs on batchmm's model of the chip. docs/device-model.md lists the calls.
#pragma once

#include "batchmm/ascend_model/ascendc_cube.hpp"
#include "batchmm/ascend_model/ascendc_sync.hpp"
#include "batchmm/ascend_model/ascendc_vector.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): Ascend C's keywords
#define __global__
#define __aicore__
#define __cube__
#define __vector__
#define __mix__(cube_cores, vector_cores)
#define __schedmode__(mode)
#define __gm__
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#define GM_ADDR std::uint8_t*
#define ASCEND_IS_AIC (::batchmm::ascend::model::on_cube_core())
#define ASCEND_IS_AIV (!::batchmm::ascend::model::on_cube_core())
