#include "console.hpp"

#include <cerrno>
#include <cstring>

#include "cases/reject.hpp"
#include "render.hpp"

namespace batchmm::cli {

void print(std::string_view text, std::FILE* stream) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    cases::reject("cannot print the report: {}", std::strerror(errno));
  }
}

void print_error(std::string_view message) {
  std::fprintf(stderr, "batchmm: %s\n", printable(message).c_str());
}

}  // namespace batchmm::cli
