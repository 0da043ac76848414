#pragma once

#include <cstdio>
#include <string_view>

namespace batchmm::cli {

/// Makes a closed pipe or a file size limit fail a write, which is then reported and cleaned up,
/// instead of ending the process.
void report_failed_writes();

/// Prints at once. Throws Error if it cannot: a full disk or a closed pipe is not success.
void print(std::string_view text, std::FILE* stream = stdout);
/// One line on standard error.
void print_error(std::string_view message);

/// While it lives, says on a terminal what the command is working on. One within another adds to
/// its text.
class Progress {
 public:
  explicit Progress(std::string_view text);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

 private:
  std::size_t outer_size_;
};

}  // namespace batchmm::cli
