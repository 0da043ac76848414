// Just enough SVG for grids of labelled boxes.
#pragma once

#include <string>
#include <string_view>

namespace batchmm::report {

struct Point {
  double x, y;
};

class Svg {
 public:
  enum class Anchor { start, middle, end };

  void box(Point corner, double width, double height, std::string_view fill,
           std::string_view tooltip = "");
  /// `text` may be anything; it is escaped. `at` is level with its middle.
  void text(Point at, std::string_view text, int size, Anchor anchor = Anchor::start);
  void line(Point from, Point to);

  /// The document, as large as what was drawn.
  [[nodiscard]] std::string finish() const;

 private:
  void cover(Point point);

  std::string body_;
  Point extent_{};
};

}  // namespace batchmm::report
