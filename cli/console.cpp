#include "console.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "batchmm/error.hpp"
#include "cases/reject.hpp"

namespace batchmm::cli {
namespace {

std::string shown;

// The cursor stays at the margin.
void redraw() {
  if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\033[K%s\r", shown.c_str());
}

}  // namespace

void report_failed_writes() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void print(std::string_view text, std::FILE* stream) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    cases::reject("cannot print the report: {}", std::strerror(errno));
  }
}

void print_error(std::string_view message) {
  const bool covers_progress = !shown.empty() && isatty(STDERR_FILENO) != 0;
  std::fprintf(stderr, "%sbatchmm: %s\n", covers_progress ? "\033[K" : "",
               printable(message).c_str());
}

Progress::Progress(std::string_view text) : outer_size_(shown.size()) {
  shown.append(shown.empty() ? "" : " ").append(printable(text));
  redraw();
}

Progress::~Progress() {
  shown.resize(outer_size_);
  redraw();
}

}  // namespace batchmm::cli
