#include "cases/input_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "cases/reject.hpp"

namespace batchmm::cases {
namespace {

/// Faults on small pages would take most of the time of reading a large file.
void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes & -kHugePage, MADV_HUGEPAGE);  // Only a hint.
}

}  // namespace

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
