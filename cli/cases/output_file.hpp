#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>

namespace batchmm::cases {

/// Where a result goes. A file is replaced in one step, so it is never seen half written and an old
/// one survives any failure; a device or a pipe is written directly. Failures throw Error.
class OutputFile {
 public:
  using Parts = std::initializer_list<std::span<const std::byte>>;

  /// Refuses a path that cannot be written, before any work is done, and creates nothing.
  /// "-" is standard output.
  explicit OutputFile(const std::string& path);

  [[nodiscard]] bool is_stdout() const { return kind_ == Kind::standard_output; }
  void write(Parts parts) const;

 private:
  enum class Kind { file, stream, standard_output };

  void replace_file(Parts parts) const;

  Kind kind_ = Kind::file;
  std::string path_;  ///< For a file, with its symbolic links followed.
};

}  // namespace batchmm::cases
