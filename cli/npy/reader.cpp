#include "npy/reader.hpp"

#include <algorithm>
#include <vector>

#include "batchmm/conversion.hpp"
#include "cases/reject.hpp"

namespace batchmm::cli {
namespace {

// Small enough to be swapped and converted while it is still in cache.
constexpr std::int64_t kChunkElements = std::int64_t{1} << 15;

template <class T>
void swap_bytes(std::span<std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    std::byte* element = &bytes[at];
    for (std::size_t i = 0; i < sizeof(T) / 2; ++i) {
      std::swap(element[i], element[sizeof(T) - 1 - i]);
    }
  }
}

}  // namespace

NpyReader::NpyReader(const std::string& path)
    : file_(path),
      header_(read_npy_header(file_)),
      data_bytes_(header_.layout(header_.dtype).size() * size_of(header_.dtype)) {}

void NpyReader::require_complete() const { require_bytes(file_.remaining().value_or(data_bytes_)); }

void NpyReader::read_into(cases::Tensor& tensor) {
  const DType from = header_.dtype;
  const DType to = tensor.layout().dtype;
  const std::int64_t size = tensor.layout().size();
  std::vector<std::byte> staging(from == to ? 0 : kChunkElements * size_of(from));
  for (std::int64_t first = 0; first < size; first += kChunkElements) {
    const std::int64_t count = std::min(kChunkElements, size - first);
    const auto chunk = tensor.bytes().subspan(first * size_of(to), count * size_of(to));
    if (from == to) {
      read_native(chunk);
      continue;
    }
    read_native(std::span(staging).first(count * size_of(from)));
    convert({staging.data(), {from, {count}}}, {chunk.data(), {to, {count}}});
  }
}

void NpyReader::read_native(std::span<std::byte> bytes) {
  const std::size_t done = file_.read(bytes.data(), bytes.size());
  bytes_read_ += static_cast<std::int64_t>(done);
  if (done < bytes.size()) require_bytes(bytes_read_);
  if (header_.foreign_byte_order) visit(header_.dtype, [&]<class T>(T) { swap_bytes<T>(bytes); });
}

void NpyReader::require_bytes(std::int64_t present) const {
  if (present >= data_bytes_) return;
  cases::reject("it is truncated: {} of {} needs {} bytes of data, but there are {}",
                to_string(header_.shape), name(header_.dtype), data_bytes_, present);
}

}  // namespace batchmm::cli
