// Two small, correct kernels for the device model, written as a user of the installed package
// would. A test changes one of their fields, or leaves out one of their steps.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "batchmm/ascend_model/device.hpp"
#include "kernel_operator.h"
#include "support/oracle.hpp"

namespace batchmm::test {

using namespace AscendC;        // NOLINT(google-build-using-namespace)
using namespace ascend::model;  // NOLINT(google-build-using-namespace)

inline constexpr std::int64_t kMiB = 1 << 20;

inline constexpr const char* kNoError = "no error";
inline constexpr FixpipeConfig kToUb{CO2Layout::ROW_MAJOR, true};

template <class T>
GlobalTensor<T> global(DeviceAddress address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
  return tensor;
}

template <class T = float>
LocalTensor<T> in_ub(std::uint32_t address, std::uint32_t count = 4096) {
  return {TPosition::VECCALC, address, count};
}

/// `count` numbers that rise by 1.
inline std::vector<float> rising(std::size_t count, float first = 0) {
  std::vector<float> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

template <class T>
std::vector<float> widened(const std::vector<T>& numbers) {
  std::vector<float> wide;
  wide.reserve(numbers.size());
  for (const T number : numbers) wide.push_back(static_cast<float>(number));
  return wide;
}

/// `count` floats, from or to GM.
inline void load(const LocalTensor<float>& to, const GlobalTensor<float>& from, std::uint32_t count,
                 Site site = Site::current()) {
  DataCopyPad(to, from, {.blockLen = count * 4}, {}, site);
}
inline void store(const GlobalTensor<float>& to, const LocalTensor<float>& from,
                  std::uint32_t count, Site site = Site::current()) {
  DataCopyPad(to, from, {.blockLen = count * 4}, site);
}

/// Knows the source line of each named step of a kernel.
class Script {
 public:
  explicit Script(const DeviceOptions& options = {}) : device("950pr", options) {}

  /// Stands on the line of the step's call, and says whether to make it.
  bool step(std::string_view name, Site site = Site::current()) {
    sites_[name] = site;
    return name != omitted;
  }
  /// A step that makes one pipe wait for another.
  template <HardEvent event>
  void order(std::string_view name = "order", int id = 0) {
    if (!step(name)) return;
    SetFlag<event>(id);
    WaitFlag<event>(id);
  }

  /// The fault's message, or kNoError.
  std::string launch(KernelKind kind, int blocks, const std::function<void()>& kernel) {
    return error_of([&] { report = device.launch("test", kind, blocks, kernel); });
  }

  [[nodiscard]] std::string line_of(std::string_view name) const {
    const Site& site = sites_.at(name);
    return site.file_name() + (':' + std::to_string(site.line()));
  }
  /// Whether `message` is of that kind, blames that step, and holds `detail`.
  [[nodiscard]] testing::AssertionResult blames(const std::string& message, const std::string& kind,
                                                std::string_view name,
                                                const std::string& detail) const {
    const std::string start = line_of(name) + ": " + kind + ": ";
    if (message.starts_with(start) && message.find(detail) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "expected " << start << "... " << detail << "\n but got " << message;
  }

  std::string_view omitted;
  Device device;
  LaunchReport report;

 private:
  std::map<std::string_view, Site> sites_;
};

/// C[m, n] = A[m, k] @ B[n, k]' + bias on one cube core, with one copy of each buffer.
template <class In = half, class Out = float>
struct CubeTile : Script {
  static constexpr std::uint32_t kWidth = 32 / sizeof(In);
  static constexpr std::uint32_t kRoom = (32 << 10) / sizeof(In);

  static std::uint16_t parts(int extent, int part) { return (extent + part - 1) / part; }

  explicit CubeTile(int m = 32, int k = 32, int n = 32, const DeviceOptions& options = {})
      : Script(options), a(m * k), b(n * k), bias(n), c(m * n) {
    for (int i = 0; i < m * k; ++i) a[i] = In(i % 7 - 3);
    for (int i = 0; i < n * k; ++i) b[i] = In(i % 5 - 2);
    for (int i = 0; i < n; ++i) bias[i] = In(i);
    std::tie(fetch_a, load_a) = feed(m, k);
    std::tie(fetch_b, load_b) = feed(n, k);
    fetch_bias = feed(1, n).first;
    fetch_bias.dstNzC0Stride = 1;
    load_bias.blockLen = 2 * parts(n, 2 * kWidth);
    product.m = drain.mSize = m;
    product.n = drain.nSize = drain.dstStride = n;
    product.k = k;
    product.cmatrixInitVal = false;
    product.disableGemv = true;
    drain.srcStride = 16 * parts(m, 16);
    drain.quantPre = sizeof(Out) == 4 ? NoQuant : std::same_as<Out, half> ? F322F16 : F322BF16;
  }

  static std::pair<Nd2NzParams, LoadData2DParamsV2> feed(std::uint16_t rows, std::uint16_t k) {
    const std::uint16_t height = parts(rows, 16);
    return {{1, rows, k, 0, k, static_cast<std::uint16_t>(16 * height), 1, 0},
            {0, 0, height, parts(k, kWidth), height, height}};
  }

  /// Leaves the sums in L0C.
  void multiply(int id = 0) {
    if (step("fetch a")) DataCopy(l1_a, gm_a, fetch_a);
    if (step("fetch b")) DataCopy(l1_b, gm_b, fetch_b);
    if (step("fetch bias")) DataCopy(l1_bias, gm_bias, fetch_bias);
    order<HardEvent::MTE2_MTE1>("mte2 to mte1", id);
    if (step("load a")) LoadData(l0_a, l1_a, load_a);
    if (step("load b")) LoadData(l0_b, l1_b, load_b);
    if (step("load bias")) DataCopy(table, l1_bias, load_bias);
    order<HardEvent::MTE1_MTE2>("mte1 to mte2", id);
    order<HardEvent::MTE1_M>("mte1 to mac", id);
    if (step("multiply")) Mmad(sums, l0_a, l0_b, table, product);
    if (adds_again && step("barrier")) PipeBarrier<PIPE_M>();
    if (adds_again && step("add again")) Mmad(sums, l0_a, l0_b, product);
    order<HardEvent::M_MTE1>("mac to mte1", id);
    if (!only_unit_flags) order<HardEvent::M_FIX>("mac to fixpipe", id);
  }

  std::string run() {
    return launch(KernelKind::cube, 1, [&] {
      set_up();
      for (int round = 0; round < rounds; ++round) {
        multiply(round);
        if (step("drain")) Fixpipe(gm_c, sums, drain);
        if (!only_unit_flags) order<HardEvent::FIX_M>("fixpipe to mac", round);
      }
    });
  }

  [[nodiscard]] std::vector<float> expected() const {
    const std::size_t n = bias.size();
    const std::size_t k = b.size() / n;
    std::vector<float> result(c.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = static_cast<float>(bias[i % n]);
      for (std::size_t j = 0; j < k; ++j)
        result[i] += static_cast<float>(a[i / n * k + j]) * static_cast<float>(b[i % n * k + j]);
    }
    return result;
  }

  std::vector<In> a, b, bias;
  std::vector<Out> c;
  GlobalTensor<In> gm_a = global<In>(device.input("a", a));
  GlobalTensor<In> gm_b = global<In>(device.input("b", b));
  GlobalTensor<In> gm_bias = global<In>(device.input("bias", bias));
  GlobalTensor<Out> gm_c = global<Out>(device.output("c", c));
  LocalTensor<In> l1_a{TPosition::A1, 0, kRoom};
  LocalTensor<In> l1_b{TPosition::B1, 64 << 10, kRoom};
  LocalTensor<In> l1_bias{TPosition::C1, 128 << 10, kRoom};
  LocalTensor<In> l0_a{TPosition::A2, 0, kRoom};
  LocalTensor<In> l0_b{TPosition::B2, 0, kRoom};
  LocalTensor<float> table{TPosition::C2, 0, 512};
  LocalTensor<float> sums{TPosition::CO1, 0, 16 << 10};
  Nd2NzParams fetch_a, fetch_b, fetch_bias;
  LoadData2DParamsV2 load_a, load_b;
  DataCopyParams load_bias;
  MmadParams product;
  FixpipeParamsArch3510<> drain;
  std::function<void()> set_up = InitSocState;
  int rounds = 1;
  bool adds_again = false;
  bool only_unit_flags = false;
};

/// z = 2 * (x + y) on one vector core, twice over.
struct VectorSum : Script {
  using Script::Script;

  std::string run() {
    return launch(KernelKind::vector, 1, [&] {
      for (const int round : {0, 1}) {
        if (step("load x")) DataCopyPad(ub_x, gm_x, move_in, {});
        if (step("load y")) DataCopyPad(ub_y, gm_y, move_in, {});
        order<HardEvent::MTE2_V>("mte2 to vec", round);
        if (step("add")) Add(ub_z, ub_x, ub_y, count);
        order<HardEvent::V_MTE2>("vec to mte2", round);
        if (step("barrier")) PipeBarrier<PIPE_V>();
        if (step("double")) Muls(ub_z, ub_z, 2.0F, count);
        order<HardEvent::V_MTE3>("vec to mte3", round);
        if (step("store")) DataCopyPad(gm_z, ub_z, move_out);
        order<HardEvent::MTE3_V>("mte3 to vec", round);
      }
    });
  }

  std::vector<float> x = rising(20);
  std::vector<float> y = rising(20, 100);
  std::vector<float> z = std::vector<float>(20);
  GlobalTensor<float> gm_x = global<float>(device.input("x", x));
  GlobalTensor<float> gm_y = global<float>(device.input("y", y));
  GlobalTensor<float> gm_z = global<float>(device.output("z", z));
  LocalTensor<float> ub_x = in_ub(0, 64);
  LocalTensor<float> ub_y = in_ub(256, 64);
  LocalTensor<float> ub_z = in_ub(512, 64);
  DataCopyExtParams move_in{.blockLen = 80};
  DataCopyExtParams move_out{.blockLen = 80};
  int count = 20;
};

}  // namespace batchmm::test
