#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cases/output_file.hpp"
#include "cases/reject.hpp"

namespace batchmm::cases {

/// The OutputFile that an option may ask for. Without one it does nothing. Errors name the option.
class OptionalOutput {
 public:
  OptionalOutput(std::string_view option, const std::optional<std::string>& path)
      : label_(fmt::format("{} ({})", option, path.value_or(""))) {
    if (path) about(label_, [&] { file_.emplace(*path); });
  }

  /// The report must then go elsewhere.
  [[nodiscard]] bool takes_stdout() const { return file_ && file_->is_stdout(); }

  /// The text that `content` gives, if it is wanted.
  template <class Content>
  [[nodiscard]] std::string make(Content content) const {
    return file_ ? about(label_, content) : "";
  }

  void write(OutputFile::Parts parts) const {
    if (file_) about(label_, [&] { file_->write(parts); });
  }
  void write(const std::string& text) const { write({std::as_bytes(std::span(text))}); }

 private:
  std::string label_;
  std::optional<OutputFile> file_;
};

}  // namespace batchmm::cases
