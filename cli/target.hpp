// What the command plans for: the CPU, a GPU, a built-in Ascend chip, or one that a file describes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "batchmm/batchmm.hpp"

namespace batchmm::cli {

class Target {
 public:
  /// Throws Error unless the text names a built-in target or a valid chip file.
  Target(const std::string& name_or_path, int threads);

  /// Sets the target and the threads. `chip`, a table's cell, wins unless it is empty. The options
  /// then refer to this object and to `chip`.
  void apply(Options& options, const std::string& chip) const;

 private:
  [[nodiscard]] bool is_built_in(const std::string& name) const;
  void require_valid() const;

  std::vector<std::string> built_in_ = targets();
  std::string name_;
  std::optional<Record> description_;
  int threads_;
};

}  // namespace batchmm::cli
