#include "report/common.hpp"

#include <locale>

#include <cmath>
#include <iomanip>

#include "problem/fail.hpp"

namespace batchmm::report {
namespace {

std::int64_t flag(bool value) { return value ? 1 : 0; }

}  // namespace

std::string line(std::string_view label, std::string_view text) {
  return concat(std::left, std::setw(11), label, text, '\n');
}

std::string percent(double fraction) { return concat(std::lround(100 * fraction), '%'); }

std::string boxed(const Cells& cells) {
  std::vector<std::size_t> widths(cells.front().size());
  for (const auto& row : cells) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const auto rule = [&](char stroke) {
    std::string text = "+";
    for (const std::size_t width : widths) text.append(width + 2, stroke).push_back('+');
    return text + '\n';
  };
  std::string text = rule('-');
  for (const auto& row : cells) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += concat("| ", i == 0 ? std::left : std::right, std::setw(static_cast<int>(widths[i])),
                     row[i], ' ');
    }
    text += concat("|\n", &row == &cells.front() ? rule('=') : "");
  }
  return text + rule('-');
}

std::string describe(const Problem& problem) {
  const Arithmetic& arithmetic = problem.arithmetic;
  std::string text =
      concat(to_string(problem.shape(kA)), problem.trans_a ? " (stored transposed)" : "", " @ ",
             to_string(problem.shape(kB)), problem.trans_b ? " (stored transposed)" : "", ", ",
             name(arithmetic.dtype[kA]));
  if (arithmetic.dtype[kC] != arithmetic.dtype[kA])
    text += concat(" to ", name(arithmetic.dtype[kC]));
  if (problem.sums_batch()) text += ", batch summed";
  if (arithmetic.alpha != 1) text += concat(", times ", arithmetic.alpha);
  if (arithmetic.has_addend) text += concat(", plus ", arithmetic.beta, " * addend");
  if (arithmetic.has_bias) text += ", plus bias";
  return text;
}

std::string describe(const Canonical& product) {
  return concat("batch ", product.batches, ", M ", product.m.extent, ", N ", product.n.extent,
                ", K ", product.depth, product.swapped ? ", with A and B swapped" : "");
}

std::string explain(const Choice& choice) {
  std::string text;
  for (const Refusal& refusal : choice.refusals) {
    text += line(text.empty() ? "declined" : "",
                 concat(std::left, std::setw(22), name(refusal.strategy), std::setw(10),
                        refusal.could_run ? "no gain:" : "cannot:", refusal.reason.text()));
  }
  return text + line("strategy", concat(name(choice.strategy), choice.forced ? " (forced)" : ""));
}

Record record(const Problem& problem) {
  const Arithmetic& arithmetic = problem.arithmetic;
  return {{"a", to_string(problem.shape(kA))},
          {"b", to_string(problem.shape(kB))},
          {"trans_a", flag(problem.trans_a)},
          {"trans_b", flag(problem.trans_b)},
          {"dtype", std::string(name(arithmetic.dtype[kA]))},
          {"out_dtype", std::string(name(arithmetic.dtype[kC]))},
          {"alpha", arithmetic.alpha},
          {"beta", arithmetic.has_addend ? arithmetic.beta : 0.0},
          {"bias", flag(arithmetic.has_bias)},
          {"sum_batch", flag(problem.sums_batch())}};
}

void append_record(Record& fields, const Canonical& product) {
  fields.insert(fields.end(), {{"batch_eff", product.batches},
                               {"m_eff", product.m.extent},
                               {"n_eff", product.n.extent},
                               {"k_eff", product.depth},
                               {"swapped", flag(product.swapped)}});
}

std::string refusals(const Choice& choice) {
  std::string text;
  for (const Refusal& refusal : choice.refusals) {
    text.append(text.empty() ? "" : "; ")
        .append(name(refusal.strategy))
        .append(": ")
        .append(refusal.reason.text());
  }
  return text;
}

std::string well_formed(std::string_view text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto& decoder = std::use_facet<Decoder>(std::locale::classic());
  const std::u8string bytes(text.begin(), text.end());
  const char8_t* end = bytes.data() + bytes.size();
  std::string kept;
  for (const char8_t *at = bytes.data(), *next = nullptr; at != end;) {
    std::mbstate_t state{};
    char32_t code = 0;
    char32_t* unused = nullptr;
    decoder.in(state, at, end, next, &code, &code + 1, unused);
    // The decoder passes these, which XML forbids.
    const bool is_forbidden =
        (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    next == at || is_forbidden ? kept.append("\ufffd") : kept.append(at, next);
    at = std::max(next, at + 1);
  }
  return printable(kept);
}

}  // namespace batchmm::report
