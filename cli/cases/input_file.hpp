#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace batchmm::cases {

/// A file or pipe, read once from its start. Failures throw Error with the system's reason.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  /// Returns the bytes read, which are fewer than `size` only at the end of the file.
  std::size_t read(void* destination, std::size_t size);
  /// Adds to `text` until the file ends or the text has `limit` bytes.
  std::string read_text(std::size_t limit, std::string text = {});
  /// The bytes not yet read; unknown for a pipe.
  [[nodiscard]] std::optional<std::int64_t> remaining() const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace batchmm::cases
