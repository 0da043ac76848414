#include <algorithm>
#include <iomanip>

#include "report/common.hpp"
#include "report/launches.hpp"

namespace batchmm::report {
namespace {

using namespace ascend::model;  // NOLINT(google-build-using-namespace)
using PipeTimes = std::array<double, kPipeCount>;

// As the profiler orders them.
constexpr std::array kColumns{Pipe::cube,    Pipe::scalar, Pipe::mte1, Pipe::mte2,
                              Pipe::fixpipe, Pipe::vector, Pipe::mte3};

int index(Pipe pipe) { return static_cast<int>(pipe); }

// The mean over the cores that had work. Where both kinds ran, scalar and mte2 are the cube cores'.
PipeTimes typical_times(const LaunchReport& launch) {
  const bool has_cubes = std::ranges::any_of(launch.cores, &CoreReport::is_cube);
  PipeTimes times{};
  for (const Pipe pipe : kColumns) {
    const bool on_cubes = has_cubes && pipe != Pipe::vector && pipe != Pipe::mte3;
    double cores = 0;
    for (const CoreReport& core : launch.cores) {
      if (!core.worked || core.is_cube != on_cubes) continue;
      times[index(pipe)] += (core.busy_us[index(pipe)] - times[index(pipe)]) / ++cores;
    }
  }
  return times;
}

struct Totals {
  explicit Totals(Launches launches) {
    for (const LaunchReport& launch : launches) {
      kernel_us += launch.kernel_us;
      memory_us += launch.memory_us;
      std::ranges::transform(pipes, typical_times(launch), pipes.begin(), std::plus());
      for (int path = 0; path < kPathCount; ++path) {
        paths[path].bytes += launch.paths[path].bytes;
        paths[path].transfers += launch.paths[path].transfers;
      }
      hit_bytes += launch.l2_hit_bytes;
      read_bytes += launch.l2_hit_bytes + launch.l2_miss_bytes;
    }
  }

  [[nodiscard]] double hit_rate() const {
    return read_bytes > 0 ? static_cast<double>(hit_bytes) / static_cast<double>(read_bytes) : 0;
  }

  double kernel_us = 0;
  double memory_us = 0;
  PipeTimes pipes{};
  std::array<Traffic, kPathCount> paths{};
  std::int64_t hit_bytes = 0;
  std::int64_t read_bytes = 0;
};

double working_us(const CoreReport& core, Pipe pipe) {
  return core.busy_us[index(pipe)] - (pipe == Pipe::fixpipe ? core.fixpipe_waiting_us : 0);
}

Pipe busiest_pipe(const CoreReport& core) {
  return std::ranges::max(kColumns, {}, [&](Pipe pipe) { return working_us(core, pipe); });
}

struct Bottleneck {
  std::string name, sentence;
};

Bottleneck bottleneck(Launches launches) {
  constexpr std::array<const char*, kPipeCount> kActivities{
      "Issuing calls (scalar)",  "Loading from GM (mte2)",       "Loading L0A and L0B (mte1)",
      "Multiplying (mac)",       "Writing out of L0C (fixpipe)", "Vector arithmetic (vec)",
      "Writing out of UB (mte3)"};
  // A pipe that moves data is itself waiting for the bus if that is nearly as busy.
  constexpr double kNearly = 0.75;
  const LaunchReport& launch = *std::ranges::max_element(launches, {}, &LaunchReport::kernel_us);
  const CoreReport& core = busiest_core(launch);
  const Pipe pipe = busiest_pipe(core);
  const double pipe_us = working_us(core, pipe);
  const bool uses_bus = pipe == Pipe::mte2 || pipe == Pipe::fixpipe || pipe == Pipe::mte3;
  const auto of_time = [&](double us) {
    return concat(
        percent(us / launch.kernel_us), " of the time",
        launches.size() > 1 ? concat(" of the longest step, ", printable(launch.name)) : "");
  };
  if (launch.start_up_us > std::max(pipe_us, launch.memory_us)) {
    return {"start-up", concat("Starting the kernel takes ", of_time(launch.start_up_us),
                               ", more than any pipe: there is too little work.")};
  }
  if (launch.memory_us > (uses_bus ? kNearly : 1) * pipe_us) {
    return {"memory", concat("Memory bandwidth limits it: the bus is busy for ",
                             of_time(launch.memory_us), '.')};
  }
  const auto alike = [&](const CoreReport& other) {
    return other.is_cube == core.is_cube && other.worked;
  };
  return {kPipeNames[index(pipe)],
          concat(kActivities[index(pipe)], " limits it: on the busiest of ",
                 std::ranges::count_if(launch.cores, alike), " working ",
                 core.is_cube ? "cube" : "vector", " cores it takes ", of_time(pipe_us), '.')};
}

std::string traffic_row(std::string_view name, const Traffic& traffic) {
  return concat(std::left, std::setw(14), printable(name), std::right, std::setw(14), traffic.bytes,
                " bytes in ", traffic.transfers,
                traffic.transfers == 1 ? " transfer" : " transfers");
}

}  // namespace

const CoreReport& busiest_core(const LaunchReport& launch) {
  return *std::ranges::max_element(launch.cores, {}, [](const CoreReport& core) {
    return core.worked ? working_us(core, busiest_pipe(core)) : 0;
  });
}

std::string pipe_table(std::span<const NamedLaunches> rows) {
  const bool uses_vectors = std::ranges::any_of(rows, [](const NamedLaunches& row) {
    return Totals(row.launches).pipes[index(Pipe::mte3)] > 0;
  });
  const std::span<const Pipe> columns =
      std::span(kColumns).first(kColumns.size() - (uses_vectors ? 0 : 2));
  const auto time = [](double us) { return concat(std::fixed, std::setprecision(3), us); };
  Cells cells{{"predicted", "kernel(us)"}};
  for (const Pipe pipe : columns) cells.front().push_back(concat(kPipeNames[index(pipe)], "(us)"));
  for (const NamedLaunches& row : rows) {
    const Totals totals(row.launches);
    cells.push_back({printable(row.name), time(totals.kernel_us)});
    for (const Pipe pipe : columns) cells.back().push_back(time(totals.pipes[index(pipe)]));
  }
  return boxed(cells);
}

std::string explain(Launches launches) {
  if (launches.empty()) return "No kernel has been launched.\n";
  std::vector<NamedLaunches> rows;
  for (const LaunchReport& launch : launches) rows.push_back({launch.name, {&launch, 1}});
  if (launches.size() > 1) rows.push_back({"total", launches});
  const Totals totals(launches);
  std::string paths;
  for (int path = 0; path < kPathCount; ++path) {
    if (totals.paths[path].transfers > 0) {
      paths +=
          line(paths.empty() ? "paths" : "", traffic_row(kPathNames[path], totals.paths[path]));
    }
  }
  std::string reads;
  for (const LaunchReport& launch : launches) {
    for (const auto& [buffer, traffic] : launch.reads)
      reads += line(reads.empty() ? "reads" : "", traffic_row(buffer, traffic));
  }
  return pipe_table(rows) + paths + reads +
         line("L2", concat("a predicted ", percent(totals.hit_rate()),
                           " of the lines read are hits, starting from an empty cache")) +
         line("bottleneck", concat("predicted: ", bottleneck(launches).sentence)) +
         line("note",
              "Every time is predicted by the device model, and none is measured. Pipe times are") +
         line("", "means over the working cores. Instruction-cache misses are not modelled.");
}

Record record(Launches launches) {
  const Totals totals(launches);
  Record fields{{"times", "predicted"}, {"kernel_us", totals.kernel_us}};
  for (const Pipe pipe : kColumns)
    fields.push_back({concat(kPipeNames[index(pipe)], "_us"), totals.pipes[index(pipe)]});
  fields.push_back({"memory_us", totals.memory_us});
  for (int path = 0; path < kPathCount; ++path) {
    fields.push_back({concat(kPathNames[path], "_bytes"), totals.paths[path].bytes});
    fields.push_back({concat(kPathNames[path], "_transfers"), totals.paths[path].transfers});
  }
  const Bottleneck limit = bottleneck(launches);
  fields.insert(fields.end(), {{"l2_hit_rate", totals.hit_rate()},
                               {"bottleneck", limit.name},
                               {"bottleneck_text", limit.sentence}});
  return fields;
}

}  // namespace batchmm::report
