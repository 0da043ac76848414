#include "einsum/equation.hpp"

#include <algorithm>

#include "problem/fail.hpp"

namespace batchmm::einsum_lowering {
namespace {

static_assert(kMaxRank <= 'A', "the labels of an ellipsis lie below the letters");

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kArrow = "->";

bool is_letter(int code) { return (code >= 'A' && code <= 'Z') || (code >= 'a' && code <= 'z'); }

std::string describe(Label label) {
  return is_letter(label) ? concat("index '", static_cast<char>(label), "'")
                          : "an axis under '...'";
}

// One operand's subscripts, or the output's.
struct Term {
  Labels letters;
  int ellipsis_at = -1;

  [[nodiscard]] Labels labels(int ellipsis_axes) const {
    Labels all;
    for (int i = 0; i <= letters.size(); ++i) {
      for (int axis = ellipsis_axes - 1; i == ellipsis_at && axis >= 0; --axis) all.push_back(axis);
      if (i < letters.size()) all.push_back(letters[i]);
    }
    return all;
  }
};

class Parser {
 public:
  Parser(std::string_view text, const Dims& a, const Dims& b) : text_(text), shapes_{&a, &b} {}

  void parse(Equation& equation) const {
    const std::size_t arrow = text_.find(kArrow);
    const std::string_view inputs = text_.substr(0, arrow);
    if (std::ranges::count(inputs, ',') != 1)
      refuse("it needs two operands, with one comma between them");
    const std::size_t comma = inputs.find(',');
    equation.extent.fill(-1);
    equation.a = operand(inputs.substr(0, comma), 0, equation);
    equation.b = operand(inputs.substr(comma + 1), 1, equation);
    int ellipsis_axes = 0;
    while (equation.extent[ellipsis_axes] >= 0) ++ellipsis_axes;
    const Term output =
        arrow == std::string_view::npos
            ? implied_output(equation)
            : stated_output(text_.substr(arrow + kArrow.size()), ellipsis_axes, equation);
    require_room(output.letters.size() + ellipsis_axes, "the output");
    equation.output = output.labels(ellipsis_axes);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    constexpr std::size_t kLongestShown = 200;
    fail("einsum '", text_.substr(0, kLongestShown), "' on ", to_string(*shapes_[0]), " and ",
         to_string(*shapes_[1]), ": ", parts...);
  }

  void require_room(int axes, const char* name) const {
    if (axes > kMaxRank) refuse(name, " has more than ", kMaxRank, " axes");
  }

  [[nodiscard]] Term term(std::string_view text) const {
    Term found;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (is_letter(text[i])) {
        require_room(found.letters.size() + 1, "a term");
        found.letters.push_back(text[i]);
      } else if (text.substr(i).starts_with(kEllipsis) && found.ellipsis_at < 0) {
        found.ellipsis_at = found.letters.size();
        i += kEllipsis.size() - 1;
      } else if (text[i] != ' ') {
        refuse("a term may hold only the letters a to z and A to Z, and one '...'");
      }
    }
    return found;
  }

  Labels operand(std::string_view text, int number, Equation& equation) const {
    const Dims& shape = *shapes_[number];
    const char* name = number == 0 ? "A" : "B";
    const Term found = term(text);
    const int unnamed = shape.size() - found.letters.size();
    if (unnamed < 0 || (unnamed > 0 && found.ellipsis_at < 0))
      refuse(name, " has ", shape.size(), " axes, but ", found.letters.size(), " indices");
    const Labels labels = found.labels(unnamed);
    for (int axis = 0; axis < shape.size(); ++axis) {
      const Label label = labels[axis];
      const std::int64_t first =
          shape[static_cast<int>(std::ranges::find(labels, label) - labels.begin())];
      std::int64_t& extent = equation.extent[label];
      if (shape[axis] < 0) refuse(name, " has a negative extent");
      if (shape[axis] != first) {
        refuse("the diagonal of ", describe(label), " in ", name, " has extents ", first, " and ",
               shape[axis]);
      }
      if (extent >= 0 && extent != 1 && first != 1 && extent != first)
        refuse(describe(label), " has extents ", extent, " and ", first);
      if (extent < 0 || extent == 1) extent = first;
    }
    return labels;
  }

  // The letters that appear once, in the order of their codes.
  [[nodiscard]] Term implied_output(const Equation& equation) const {
    Term output{.letters = {}, .ellipsis_at = 0};
    for (Label label = 'A'; label <= 'z'; ++label) {
      if (equation.extent[label] >= 0 &&
          std::ranges::count(equation.a, label) + std::ranges::count(equation.b, label) == 1) {
        require_room(output.letters.size() + 1, "the output");
        output.letters.push_back(label);
      }
    }
    return output;
  }

  [[nodiscard]] Term stated_output(std::string_view text, int ellipsis_axes,
                                   const Equation& equation) const {
    Term output = term(text);
    if (ellipsis_axes > 0 && output.ellipsis_at < 0)
      refuse("the operands have axes under '...', so the output needs it too");
    for (const Label label : output.letters) {
      if (equation.extent[label] < 0)
        refuse("the output's ", describe(label), " is in neither operand");
      if (std::ranges::count(output.letters, label) > 1)
        refuse("the output has ", describe(label), " twice");
    }
    return output;
  }

  std::string_view text_;
  std::array<const Dims*, 2> shapes_;
};

}  // namespace

Equation::Equation(std::string_view text, const Dims& a, const Dims& b) {
  Parser(text, a, b).parse(*this);
}

Dims Equation::output_shape() const {
  Dims shape;
  for (const Label label : output) shape.push_back(extent[label]);
  return shape;
}

}  // namespace batchmm::einsum_lowering
