// Ascend C's calls for a core's identity, its control register, and order between pipes and cores.
#pragma once

#include <concepts>

#include "batchmm/ascend_model/ascendc_tensor.hpp"
#include "batchmm/ascend_model/launch_report.hpp"

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
enum pipe_t { PIPE_S, PIPE_MTE2, PIPE_MTE1, PIPE_M, PIPE_FIX, PIPE_V, PIPE_MTE3, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5 };
// NOLINTEND(readability-identifier-naming)

namespace batchmm::ascend::model {

static_assert(PIPE_ALL == kPipeCount && PIPE_FIX == static_cast<int>(Pipe::fixpipe));

/// What a kernel sets once, and later calls obey.
struct Controls {
  bool passes_infinities = false;  ///< CTRL[48].
  bool hf32 = false;
  bool hf32_ties_away = false;
  bool atomic_add = false;
};

struct Identity {
  std::int64_t block, blocks, sub_block;
};

BATCHMM_API bool on_cube_core();
BATCHMM_API Identity identity();
BATCHMM_API Controls& controls();
BATCHMM_API void set_flag(Pipe from, Pipe to, int id, Site site);
BATCHMM_API void wait_flag(Pipe from, Pipe to, int id, Site site);
BATCHMM_API void pipe_barrier(pipe_t pipe, Site site);
BATCHMM_API void cross_core_set(int mode, Pipe pipe, int id, Site site);
BATCHMM_API void cross_core_wait(int mode, Pipe pipe, int id, Site site);

constexpr int event(pipe_t from, pipe_t to) { return from * kPipeCount + to; }

}  // namespace batchmm::ascend::model

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
namespace AscendC {
inline namespace modelled {

enum class HardEvent {
  MTE2_MTE1 = model::event(PIPE_MTE2, PIPE_MTE1),
  MTE1_MTE2 = model::event(PIPE_MTE1, PIPE_MTE2),
  MTE1_M = model::event(PIPE_MTE1, PIPE_M),
  M_MTE1 = model::event(PIPE_M, PIPE_MTE1),
  MTE2_M = model::event(PIPE_MTE2, PIPE_M),
  M_MTE2 = model::event(PIPE_M, PIPE_MTE2),
  M_FIX = model::event(PIPE_M, PIPE_FIX),
  FIX_M = model::event(PIPE_FIX, PIPE_M),
  MTE2_FIX = model::event(PIPE_MTE2, PIPE_FIX),
  FIX_MTE2 = model::event(PIPE_FIX, PIPE_MTE2),
  MTE1_FIX = model::event(PIPE_MTE1, PIPE_FIX),
  FIX_MTE1 = model::event(PIPE_FIX, PIPE_MTE1),
  FIX_S = model::event(PIPE_FIX, PIPE_S),
  M_S = model::event(PIPE_M, PIPE_S),
  MTE2_V = model::event(PIPE_MTE2, PIPE_V),
  V_MTE2 = model::event(PIPE_V, PIPE_MTE2),
  MTE3_V = model::event(PIPE_MTE3, PIPE_V),
  V_MTE3 = model::event(PIPE_V, PIPE_MTE3),
  MTE3_MTE2 = model::event(PIPE_MTE3, PIPE_MTE2),
  MTE2_MTE3 = model::event(PIPE_MTE2, PIPE_MTE3),
  S_V = model::event(PIPE_S, PIPE_V),
  V_S = model::event(PIPE_V, PIPE_S),
  S_MTE2 = model::event(PIPE_S, PIPE_MTE2),
  MTE2_S = model::event(PIPE_MTE2, PIPE_S),
  S_MTE3 = model::event(PIPE_S, PIPE_MTE3),
  MTE3_S = model::event(PIPE_MTE3, PIPE_S),
};

inline std::int64_t GetBlockIdx() { return model::identity().block; }
inline std::int64_t GetBlockNum() { return model::identity().blocks; }
inline std::int64_t GetSubBlockIdx() { return model::identity().sub_block; }

inline void InitSocState() {
  model::controls() = {.passes_infinities = model::controls().passes_infinities};
}

template <std::int8_t startBit, std::int8_t endBit>
void SetCtrlSpr(std::int64_t value) {
  static_assert(startBit == 48 && endBit == 48, "the model has only bit 48 of CTRL");
  model::controls().passes_infinities = value != 0;
}

template <std::int8_t startBit, std::int8_t endBit>
std::int64_t GetCtrlSpr() {
  static_assert(startBit == 48 && endBit == 48, "the model has only bit 48 of CTRL");
  return model::controls().passes_infinities ? 1 : 0;
}

template <std::same_as<float> T>
void SetAtomicAdd() {
  model::controls().atomic_add = true;
}
inline void DisableDmaAtomic() { model::controls().atomic_add = false; }

template <HardEvent event>
void SetFlag(std::int32_t eventID, model::Site site = model::Site::current()) {
  model::set_flag(model::Pipe(static_cast<int>(event) / model::kPipeCount),
                  model::Pipe(static_cast<int>(event) % model::kPipeCount), eventID, site);
}

template <HardEvent event>
void WaitFlag(std::int32_t eventID, model::Site site = model::Site::current()) {
  model::wait_flag(model::Pipe(static_cast<int>(event) / model::kPipeCount),
                   model::Pipe(static_cast<int>(event) % model::kPipeCount), eventID, site);
}

template <pipe_t pipe>
void PipeBarrier(model::Site site = model::Site::current()) {
  static_assert(pipe != PIPE_S, "the scalar pipe needs no barrier");
  model::pipe_barrier(pipe, site);
}

template <std::uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(std::uint16_t flagId, model::Site site = model::Site::current()) {
  static_assert(pipe != PIPE_ALL && (pipe != PIPE_S || modeId == 4));
  model::cross_core_set(modeId, model::Pipe(pipe), flagId, site);
}

template <std::uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(std::uint16_t flagId, model::Site site = model::Site::current()) {
  static_assert(pipe != PIPE_ALL);
  model::cross_core_wait(modeId, model::Pipe(pipe), flagId, site);
}

}  // namespace modelled
}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
