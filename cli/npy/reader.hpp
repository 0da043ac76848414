#pragma once

#include <string>

#include "cases/input_file.hpp"
#include "cases/tensor.hpp"
#include "npy/header.hpp"

namespace batchmm::cli {

/// An open .npy file or pipe. Failures throw Error.
class NpyReader {
 public:
  /// Reads only the header.
  explicit NpyReader(const std::string& path);

  [[nodiscard]] const NpyHeader& header() const { return header_; }
  /// Finds a truncated file without reading it. A pipe always passes.
  void require_complete() const;
  /// Fills a tensor of the header's layout, rounding once if its dtype is another.
  void read_into(cases::Tensor& tensor);

 private:
  void read_native(std::span<std::byte> bytes);
  void require_bytes(std::int64_t present) const;

  cases::InputFile file_;
  NpyHeader header_;
  std::int64_t data_bytes_;
  std::int64_t bytes_read_ = 0;
};

}  // namespace batchmm::cli
