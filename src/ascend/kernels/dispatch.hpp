// From a step to its entry point. The includer defines how one is launched, as
//   BATCHMM_LAUNCH(launcher, kind, kernel, arguments...)
// where `kind` is cube, vector or mix, and `kernel` stands in parentheses.
#pragma once

#include "ascend/kernels/entries.hpp"
#include "ascend/kernels/step.hpp"

namespace batchmm::ascend::kernels {

/// Not GM_ADDR: this is host code, which knows no address spaces.
using Arguments = std::array<std::uint8_t*, Step::kMaxBuffers>;

template <class T, class Out, class Launcher>
void launch_typed(Launcher& launcher, const Step& step, const Arguments& at) {
  const auto cube = [&] { return std::get<CubeParams>(step.params); };
  switch (step.kernel) {
    case Kernel::tiles:
      BATCHMM_LAUNCH(launcher, cube, (multiply<TileOrder, T, Out>), at[0], at[1], at[2], at[3],
                     cube());
      break;
    case Kernel::groups:
      BATCHMM_LAUNCH(launcher, cube, (multiply<GroupOrder, T, Out>), at[0], at[1], at[2], at[3],
                     cube());
      break;
    case Kernel::tiles_through_ub:
      BATCHMM_LAUNCH(launcher, mix, (multiply_through_ub<TileOrder, T, Out>), at[0], at[1], at[2],
                     at[3], cube());
      break;
    case Kernel::groups_through_ub:
      BATCHMM_LAUNCH(launcher, mix, (multiply_through_ub<GroupOrder, T, Out>), at[0], at[1], at[2],
                     at[3], cube());
      break;
    case Kernel::slices:
      BATCHMM_LAUNCH(launcher, mix, (multiply_in_slices<T, Out>), at[0], at[1], at[2], at[3], at[4],
                     cube());
      break;
    case Kernel::outer_product:
      BATCHMM_LAUNCH(launcher, vector, (multiply_outer<T>), at[0], at[1], at[2],
                     std::get<OuterProductParams>(step.params));
      break;
    case Kernel::zeros:
      BATCHMM_LAUNCH(launcher, vector, (clear<Out>), at[0], std::get<ZeroParams>(step.params));
      break;
    case Kernel::copy:
      BATCHMM_LAUNCH(launcher, vector, (copy<T>), at[0], at[1], std::get<Sweep>(step.params));
      break;
    case Kernel::epilogue:
      BATCHMM_LAUNCH(launcher, vector, (finish<T, Out>), at[0], at[1], at[2], at[3],
                     std::get<EpilogueParams>(step.params));
      break;
  }
}

/// `origins` has the device's address of each buffer's element with all indices zero.
template <class Launcher>
void launch(Launcher& launcher, const Step& step, const std::vector<std::uint8_t*>& origins) {
  Arguments at{};
  for (std::size_t i = 0; i < step.buffers.size(); ++i)
    at[i] = step.buffers[i] == Step::kNoBuffer ? nullptr : origins[step.buffers[i]];
  const bool widens = step.output == KernelType::f32;
  switch (step.input) {
    case KernelType::f32: return launch_typed<float, float>(launcher, step, at);
    case KernelType::f16:
      return widens ? launch_typed<half, float>(launcher, step, at)
                    : launch_typed<half, half>(launcher, step, at);
    case KernelType::bf16:
      return widens ? launch_typed<bfloat16_t, float>(launcher, step, at)
                    : launch_typed<bfloat16_t, bfloat16_t>(launcher, step, at);
  }
}

}  // namespace batchmm::ascend::kernels
