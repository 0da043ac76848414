// Runs an Ascend C kernel of your own on the device model: y = a * x + y, double-buffered.
#include <batchmm/ascend_model/device.hpp>
#include <iostream>
#include <vector>

#include "kernel_operator.h"

constexpr std::uint32_t kTile = 4096;  // Elements that UB takes at a time.

__global__ __vector__ void axpy(float a, GM_ADDR x_address, GM_ADDR y_address,
                                std::uint32_t tiles) {
  using namespace AscendC;
  InitSocState();
  GlobalTensor<float> x, y;
  x.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x_address));
  y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y_address));
  const LocalTensor<float> ub(TPosition::VECCALC, 0, 4 * kTile);

  // One half of UB fills while the other is used. Both are free at the start.
  SetFlag<HardEvent::MTE3_MTE2>(0);
  SetFlag<HardEvent::MTE3_MTE2>(1);
  std::int32_t side = 0;
  for (std::int64_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum(), side = 1 - side) {
    const LocalTensor<float> ub_x = ub[2 * side * kTile];
    const LocalTensor<float> ub_y = ub_x[kTile];
    WaitFlag<HardEvent::MTE3_MTE2>(side);
    DataCopy(ub_x, x[tile * kTile], kTile);
    DataCopy(ub_y, y[tile * kTile], kTile);
    SetFlag<HardEvent::MTE2_V>(side);

    WaitFlag<HardEvent::MTE2_V>(side);
    Muls(ub_x, ub_x, a, kTile);
    PipeBarrier<PIPE_V>();
    Add(ub_y, ub_y, ub_x, kTile);
    SetFlag<HardEvent::V_MTE3>(side);

    WaitFlag<HardEvent::V_MTE3>(side);
    DataCopy(y[tile * kTile], ub_y, kTile);
    SetFlag<HardEvent::MTE3_MTE2>(side);
  }
  WaitFlag<HardEvent::MTE3_MTE2>(0);
  WaitFlag<HardEvent::MTE3_MTE2>(1);
}

int main() try {
  using namespace batchmm::ascend::model;
  constexpr std::uint32_t kTiles = 1024;
  std::vector<float> x(kTiles * kTile), y(x.size(), 1), expected(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = static_cast<float>(i);
    expected[i] = 3 * x[i] + y[i];
  }

  Device device("950pr");
  DeviceAddress gm_x = device.input("x", x);
  DeviceAddress gm_y = device.in_out("y", y);
  device.launch("axpy", KernelKind::vector, 64, [&] { axpy(3, gm_x, gm_y, kTiles); });

  std::cout << (y == expected ? "y is right\n" : "y is wrong\n") << device.explain();
  return y == expected ? 0 : 1;
} catch (const batchmm::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
