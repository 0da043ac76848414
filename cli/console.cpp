#include "console.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "cases/reject.hpp"
#include "render.hpp"

namespace batchmm::cli {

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
  std::fprintf(stderr, "batchmm: %s\n", printable(message).c_str());
}

// The cursor goes back to the margin, so that a message overwrites the text.
Progress::Progress(std::string_view text)
    : shown_(isatty(STDERR_FILENO) != 0 && isatty(STDOUT_FILENO) == 0) {
  if (shown_) std::fprintf(stderr, "%s\r", printable(text).c_str());
}

Progress::~Progress() {
  if (shown_) std::fputs("\033[K", stderr);
}

}  // namespace batchmm::cli
