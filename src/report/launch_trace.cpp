// A timeline in the Trace Event format, which Perfetto and chrome://tracing open.
#include <cmath>
#include <iomanip>
#include <utility>

#include "report/common.hpp"
#include "report/launches.hpp"

namespace batchmm::report {
namespace {

using namespace ascend::model;  // NOLINT(google-build-using-namespace)

std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char letter : well_formed(text))
    json.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return json + '"';
}

// Whole nanoseconds, so that rounding never makes neighbours overlap.
std::int64_t nanoseconds(double us) { return std::llround(us * 1000); }

class Trace {
 public:
  Trace() {
    json_.imbue(std::locale::classic());
    json_ << std::fixed << std::setprecision(3)
          << R"({"displayTimeUnit":"ns","otherData":{"times":"predicted"},"traceEvents":[)";
    label("process_name", 0, 0, "predicted launches");
  }

  void add(const LaunchReport& launch) {
    slice(0, 0, launch.name, 0, launch.kernel_us) << '}';
    for (const CoreReport& core : launch.cores) {
      if (!core.spans.empty()) add(core);
    }
    origin_us_ += launch.kernel_us;
  }

  std::string finish() { return json_.str() + "\n]}\n"; }

 private:
  void add(const CoreReport& core) {
    constexpr int kFirstVectorProcess = 10'000;
    const int process = core.index + (core.is_cube ? 1 : kFirstVectorProcess);
    label("process_name", process, 0,
          concat(core.is_cube ? "cube" : "vector", " core ", core.index, " (predicted)"));
    std::array<bool, kPipeCount> named{};
    for (const Span& span : core.spans) {
      const int pipe = static_cast<int>(span.pipe);
      const int thread = process * (kPipeCount + 1) + pipe;
      if (!std::exchange(named[pipe], true))
        label("thread_name", process, thread, kPipeNames[pipe]);
      const std::string_view file = span.file;
      slice(process, thread, span.buffer.empty() ? span.call : concat(span.call, ' ', span.buffer),
            span.start_us, span.end_us)
          << R"(,"args":{"bytes":)" << span.bytes << R"(,"source":)"
          << json_text(concat(file.substr(file.rfind('/') + 1), ':', span.line)) << "}}";
    }
    const double last_us = core.spans.back().end_us;
    if (core.spans_cut) {
      slice(process, process * (kPipeCount + 1) + kPipeCount, "the timeline is cut here", last_us,
            last_us)
          << '}';
    }
  }

  std::ostream& event(char phase, int process, int thread, std::string_view name) {
    json_ << (std::exchange(first_, false) ? "\n" : ",\n");
    return json_ << R"({"ph":")" << phase << R"(","pid":)" << process << R"(,"tid":)" << thread
                 << R"(,"name":)" << json_text(name);
  }
  void label(std::string_view kind, int process, int thread, std::string_view name) {
    event('M', process, thread, kind) << R"(,"args":{"name":)" << json_text(name) << "}}";
  }
  // Leaves the event open.
  std::ostream& slice(int process, int thread, std::string_view name, double start_us,
                      double end_us) {
    const std::int64_t start = nanoseconds(origin_us_ + start_us);
    const std::int64_t end = nanoseconds(origin_us_ + end_us);
    return event('X', process, thread, name)
           << R"(,"ts":)" << static_cast<double>(start) / 1000 << R"(,"dur":)"
           << static_cast<double>(end - start) / 1000;
  }

  std::ostringstream json_;
  bool first_ = true;
  double origin_us_ = 0;
};

}  // namespace

std::string trace(Launches launches) {
  Trace trace;
  for (const LaunchReport& launch : launches) trace.add(launch);
  return trace.finish();
}

}  // namespace batchmm::report
