// Values as people type them. Each parser throws Error, quoting the text, if it cannot read it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "batchmm/record.hpp"
#include "batchmm/view.hpp"

namespace batchmm::cases {

/// Without the spaces around it.
std::string_view trimmed(std::string_view text);
/// The pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
/// With `to` in place of each `from`.
std::string replaced(std::string_view text, std::string_view from, char to);
/// In lower case, without the spaces around it.
std::string normalized(std::string_view text);
/// In quotes for a message, and cut short if it is long.
std::string excerpt(std::string_view text);

/// Whether the text is meant as a shape: digits, signs and x's.
bool looks_like_shape(std::string_view text);
/// "32x128x64".
Dims parse_shape(std::string_view text);
/// 0 or 1, true or false, yes or no.
bool parse_flag(std::string_view text);
/// Always decimal, even after a leading 0.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
/// A whole number that is not negative, in decimal or after 0x in hexadecimal.
std::int64_t parse_decimal_or_hex(std::string_view text);
/// A finite number with a decimal point.
double parse_number(std::string_view text);
/// The words of the text, in lower case. White space parts them, and so does any of `separators`.
std::vector<std::string> words_of(std::string_view text, std::string_view separators = "");
/// "base_m=128 base_n=256". The library checks the names and the ranges.
Record parse_settings(std::string_view text);

}  // namespace batchmm::cases
