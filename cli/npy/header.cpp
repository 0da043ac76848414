#include "npy/header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>

#include "cases/reject.hpp"
#include "cases/text.hpp"

namespace batchmm::cli {
namespace {

using cases::excerpt;
using cases::reject;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char kForeignOrder = kNativeOrder == '<' ? '>' : '<';
// NumPy itself stops at 10,000 bytes unless it is told to trust the file.
constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20;
constexpr std::size_t kDataAlignment = 64;
constexpr std::string_view kTypesRead = "batchmm reads f16, bf16, f32 and f64";

struct TypeCode {
  DType dtype;
  std::string_view code;
};
// NumPy has no bfloat16, so ml_dtypes saves it as two opaque bytes.
constexpr std::array<TypeCode, 4> kTypeCodes{
    {{DType::f32, "f4"}, {DType::f64, "f8"}, {DType::bf16, "V2"}, {DType::f16, "f2"}}};

std::string_view kind_of(std::string_view code) {
  if (code.starts_with('i') || code.starts_with('u')) return "integers";
  if (code.starts_with('b')) return "booleans";
  if (code.starts_with('c')) return "complex numbers";
  if (code.starts_with('O')) return "pickled objects";
  return "an unsupported type";
}

DType parse_descr(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
  for (const TypeCode& type : kTypeCodes) {
    if (code == type.code) return type.dtype;
  }
  reject("it holds {} (dtype {}); {}", kind_of(code), excerpt(descr), kTypesRead);
}

/// Reads the few Python literals that a header uses.
class Literals {
 public:
  explicit Literals(std::string_view text) : rest_(text) {}

  /// Consumes the token if it comes next.
  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  void expect_end() {
    skip_spaces();
    if (!rest_.empty()) fail();
  }

  /// Calls `item` for each item up to the bracket `close`; a last comma is optional.
  template <class Item>
  void items(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view value = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(value.size());
    expect(quote);
    return value;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  Dims shape() {
    Dims extents;
    expect("(");
    items(")", [&] { extents.push_back(extent()); });
    return extents;
  }

 private:
  std::int64_t extent() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc::result_out_of_range) reject("an extent overflows 64 bits");
    if (error != std::errc{} || value < 0) fail();
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marked long integers.
    return value;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void fail() const {
    reject("its .npy header is malformed at {}", excerpt(rest_.substr(0, 20)));
  }

  std::string_view rest_;
};

std::string read_header_part(cases::InputFile& file, std::size_t size) {
  std::string part = file.read_text(size);
  if (part.size() < size) reject("it is truncated within its header");
  return part;
}

void read_magic(cases::InputFile& file) {
  const std::string magic = file.read_text(kMagic.size());
  if (magic.empty()) reject("it is empty, not a .npy file");
  if (magic.starts_with("PK")) {
    reject("it is a zip archive such as .npz, not a .npy file; save one array with numpy.save");
  }
  if (magic.starts_with('\x80')) reject("it is a pickle, not a .npy file; use numpy.save");
  if (!kMagic.starts_with(magic)) reject("it is not a .npy file");
}

}  // namespace

Layout NpyHeader::layout(DType as) const {
  Dims stored = shape;
  if (fortran_order) std::reverse(stored.begin(), stored.end());
  Dims strides = Layout(as, stored).strides;
  if (fortran_order) std::reverse(strides.begin(), strides.end());
  return {as, shape, strides};
}

NpyHeader parse_npy_dictionary(std::string_view text) {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
  Literals literals(text);
  literals.expect("{");
  literals.items("}", [&] {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr") {
      if (literals.accept("[")) reject("it holds a structured dtype; {}", kTypesRead);
      descr = literals.string();
    } else if (key == "fortran_order") {
      fortran_order = literals.boolean();
    } else if (key == "shape") {
      shape = literals.shape();
    } else {
      reject("its .npy header has the unknown key {}", excerpt(key));
    }
  });
  literals.expect_end();
  if (!descr || !fortran_order || !shape) {
    reject("its .npy header lacks one of descr, fortran_order and shape");
  }
  return {parse_descr(*descr), descr->starts_with(kForeignOrder), *fortran_order, *shape};
}

NpyHeader read_npy_header(cases::InputFile& file) {
  read_magic(file);
  const std::string version = read_header_part(file, 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    reject("it has .npy format version {}.{}; batchmm reads 1.0 to 3.0", major, minor);
  }
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_header_part(file, major == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > kMaxHeaderBytes) {
    reject("its .npy header claims {} bytes, above the limit of {}", length, kMaxHeaderBytes);
  }
  const std::string text = read_header_part(file, length);
  // The header's newline has been pushed into the data, and every element would be misread.
  if (text.ends_with('\r')) reject("its line endings were converted; copy it as binary, not text");
  return parse_npy_dictionary(text);
}

std::string format_npy_header(DType dtype, const Dims& shape) {
  const auto type = std::find_if(kTypeCodes.begin(), kTypeCodes.end(),
                                 [&](const TypeCode& entry) { return entry.dtype == dtype; });
  std::string extents;
  for (const std::int64_t extent : shape) {
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  }
  if (shape.size() == 1) extents += ',';
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 kNativeOrder, type->code, extents);
  // The magic, two bytes each of version and length, the text and a newline.
  const std::size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text.append(-unpadded % kDataAlignment, ' ').push_back('\n');
  return fmt::format("{}{}{}{}{}{}", kMagic, '\1', '\0', static_cast<char>(text.size()),
                     static_cast<char>(text.size() >> 8), text);
}

}  // namespace batchmm::cli
