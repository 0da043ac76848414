#include "report/svg.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "report/common.hpp"

namespace batchmm::report {
namespace {

constexpr double kMargin = 16;
constexpr double kWidthOfALetter = 0.56;  // Of the font's size, on average.

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : well_formed(text)) {
    switch (letter) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      default: markup += letter;
    }
  }
  return markup;
}

}  // namespace

void Svg::cover(Point point) {
  extent_ = {std::max(extent_.x, point.x), std::max(extent_.y, point.y)};
}

void Svg::box(Point corner, double width, double height, std::string_view fill,
              std::string_view tooltip) {
  body_ +=
      concat("<rect x='", corner.x, "' y='", corner.y, "' width='", width, "' height='", height,
             "' fill='", fill, "' stroke='white'>",
             tooltip.empty() ? "" : concat("<title>", escaped(tooltip), "</title>"), "</rect>\n");
  cover({corner.x + width, corner.y + height});
}

void Svg::text(Point at, std::string_view text, int size, Anchor anchor) {
  constexpr std::array kAnchors{"start", "middle", "end"};
  body_ += concat("<text x='", at.x, "' y='", at.y + size / 3.0, "' font-size='", size,
                  "' text-anchor='", kAnchors.at(static_cast<std::size_t>(anchor)),
                  "' pointer-events='none'>", escaped(text), "</text>\n");
  const double width =
      anchor == Anchor::start ? kWidthOfALetter * size * static_cast<double>(text.size()) : 0;
  cover({at.x + width, at.y + size / 2.0});
}

void Svg::line(Point from, Point to) {
  body_ +=
      concat("<path d='M", from.x, ' ', from.y, 'L', to.x, ' ', to.y,
             "' stroke='white' stroke-width='2' stroke-opacity='0.7' pointer-events='none'/>\n");
}

std::string Svg::finish() const {
  const double width = std::ceil(extent_.x + 2 * kMargin);
  const double height = std::ceil(extent_.y + 2 * kMargin);
  return concat("<svg xmlns='http://www.w3.org/2000/svg' width='", width, "' height='", height,
                "' viewBox='0 0 ", width, ' ', height,
                "' font-family='sans-serif' fill='#123'>\n<rect width='100%' height='100%' "
                "fill='white'/>\n<g transform='translate(",
                kMargin, ' ', kMargin, ")'>\n", body_, "</g>\n</svg>\n");
}

}  // namespace batchmm::report
