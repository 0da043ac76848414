#include "cases/input_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "cases/huge_pages.hpp"
#include "cases/reject.hpp"

namespace batchmm::cases {

InputFile::InputFile(const std::string& path) : file_(std::fopen(path.c_str(), "rb")) {
  if (!file_) reject("cannot open it: {}", std::strerror(errno));
}

std::size_t InputFile::read(void* destination, std::size_t size) {
  const std::size_t done = std::fread(destination, 1, size, file_.get());
  if (std::ferror(file_.get()) != 0) reject("cannot read it: {}", std::strerror(errno));
  return done;
}

std::string InputFile::read_text(std::size_t limit, std::string text) {
  text.reserve(std::min<std::size_t>(text.size() + remaining().value_or(0), limit));
  // Faults on small pages would take half the time of reading a large file.
  prefer_huge_pages(text.data(), text.capacity());
  std::array<char, BUFSIZ> piece;
  while (const std::size_t size = read(piece.data(), std::min(piece.size(), limit - text.size()))) {
    text.append(piece.data(), size);
  }
  return text;
}

std::optional<std::int64_t> InputFile::remaining() const {
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size - ftello(file_.get());
}

}  // namespace batchmm::cases
