// What the device model predicts for one launch of a kernel. None of it is measured.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace batchmm::ascend::model {

enum class Pipe : std::uint8_t { scalar, mte2, mte1, cube, fixpipe, vector, mte3 };
inline constexpr int kPipeCount = 7;
inline constexpr std::array<const char*, kPipeCount> kPipeNames{"scalar",  "mte2", "mte1", "mac",
                                                                "fixpipe", "vec",  "mte3"};

enum class Path : std::uint8_t {
  gm_to_l1,
  l1_to_l0a,
  l1_to_l0b,
  l1_to_bt,
  l0c_to_gm,
  l0c_to_ub,
  gm_to_ub,
  ub_to_gm,
  none
};
inline constexpr int kPathCount = static_cast<int>(Path::none);
inline constexpr std::array<const char*, kPathCount> kPathNames{
    "gm_to_l1",  "l1_to_l0a", "l1_to_l0b", "l1_to_bt",
    "l0c_to_gm", "l0c_to_ub", "gm_to_ub",  "ub_to_gm"};

struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t transfers = 0;
};

/// One instruction's time on its pipe, counted from the launch.
struct Span {
  Pipe pipe;
  const char* call;
  std::string buffer;  ///< Which one in GM it reads or writes, if any.
  const char* file;
  unsigned line;
  std::int64_t bytes;
  double start_us, end_us;
};

struct CoreReport {
  bool is_cube = false;
  int index = 0;
  bool worked = false;  ///< It did more than pass flags.
  /// Pipes overlap, so these add up to more than the kernel's time.
  std::array<double, kPipeCount> busy_us{};
  double fixpipe_waiting_us = 0;  ///< The part of the fixpipe's time spent on the unit flag.
  std::vector<Span> spans;        ///< Empty unless the device keeps a timeline.
  bool spans_cut = false;         ///< The timeline ends early, to stay small.
};

struct BufferReads {
  std::string buffer;
  Traffic traffic;
};

struct LaunchReport {
  std::string name;
  double kernel_us = 0;
  double start_up_us = 0;  ///< The part of that before any core's first call.
  double memory_us = 0;    ///< How long the memory bus was busy.
  std::vector<CoreReport> cores;
  std::array<Traffic, kPathCount> paths{};
  std::vector<BufferReads> reads;  ///< From each buffer in GM that was read.
  std::int64_t l2_hit_bytes = 0;   ///< Of the lines that reads touched.
  std::int64_t l2_miss_bytes = 0;
};

}  // namespace batchmm::ascend::model
