#include "cases/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cases/reject.hpp"

namespace batchmm::cases {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

/// With a plain x between the extents.
std::string normalized_shape(std::string_view text) { return replaced(normalized(text), "×", 'x'); }

template <class Number, class... Base>
std::errc read_whole(std::string_view text, Number& number, Base... base) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  return stop == end ? error : std::errc::invalid_argument;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces[] = {" ", "\t", "\r", "\n", kNoBreakSpace};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return pieces;
}

std::string replaced(std::string_view text, std::string_view from, char to) {
  std::string result;
  for (const char letter : text) {
    result += letter;
    while (result.ends_with(from)) result.replace(result.size() - from.size(), from.size(), 1, to);
  }
  return result;
}

std::string normalized(std::string_view text) {
  std::string result = replaced(trimmed(text), kNoBreakSpace, ' ');
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  const std::string_view shown = text.substr(0, std::min(kLongest, text.find('\0')));
  return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
}

bool looks_like_shape(std::string_view text) {
  return normalized_shape(text).find_first_not_of("0123456789x- ") == std::string::npos;
}

Dims parse_shape(std::string_view text) {
  const std::string extents = normalized_shape(text);
  Dims shape;
  for (const std::string_view digits : split(extents, 'x')) {
    std::int64_t extent = 0;
    const std::errc error = read_whole(trimmed(digits), extent);
    if (error == std::errc::result_out_of_range) {
      reject("an extent of {} overflows 64 bits", excerpt(text));
    }
    if (error != std::errc{} || extent < 0) {
      reject("{} is not a shape such as 32x128x64", excerpt(text));
    }
    shape.push_back(extent);
  }
  return shape;
}

bool parse_flag(std::string_view text) {
  const std::string word = normalized(text);
  // Spreadsheets and data frames write a whole number as 1.0.
  if (word == "1" || word == "1.0" || word == "true" || word == "yes") return true;
  if (word == "0" || word == "0.0" || word == "false" || word == "no") return false;
  reject("{} is not 0 or 1", excerpt(text));
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  if (read_whole(trimmed(text), number) != std::errc{} || number < least || number > most) {
    reject("{} is not a whole number from {} to {}", excerpt(text), least, most);
  }
  return number;
}

std::int64_t parse_decimal_or_hex(std::string_view text) {
  const std::string digits = normalized(text);
  const bool hex = digits.starts_with("0x");
  std::int64_t number = 0;
  if (read_whole(digits.substr(hex ? 2 : 0), number, hex ? 16 : 10) != std::errc{} || number < 0) {
    reject("{} is not a number of up to 63 bits, such as 4098 or 0x1002", excerpt(text));
  }
  return number;
}

double parse_number(std::string_view text) {
  std::string digits = normalized(text);
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.erase(0, 1);
  double number = 0;
  if (read_whole(digits, number) != std::errc{} || !std::isfinite(number)) {
    reject("{} is not a finite number such as 0.125", excerpt(text));
  }
  return number;
}

std::vector<std::string> words_of(std::string_view text, std::string_view separators) {
  const std::string breaks = std::string("\t\r\n").append(separators);
  std::string spaced = normalized(text);
  std::ranges::replace_if(
      spaced, [&](char letter) { return breaks.find(letter) != std::string::npos; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Record parse_settings(std::string_view text) {
  const std::string joined = replaced(replaced(normalized(text), " =", '='), "= ", '=');
  Record settings;
  for (const std::string& word : words_of(joined, ",;")) {
    const std::vector<std::string_view> sides = split(word, '=');
    if (sides.size() != 2 || sides[0].empty()) {
      reject("{} is not FIELD=VALUE, such as base_m=128", excerpt(word));
    }
    std::int64_t value = 0;
    if (read_whole(sides[1], value) != std::errc{}) {
      reject("{}: {} is not a whole number of up to 63 bits", sides[0], excerpt(sides[1]));
    }
    settings.push_back({std::string(sides[0]), value});
  }
  return settings;
}

}  // namespace batchmm::cases
