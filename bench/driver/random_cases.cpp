#include "driver/random_cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <string_view>

#include "batchmm/view.hpp"
#include "cases/random.hpp"

namespace batchmm::bench {
namespace {

using Size = std::int64_t;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  bool one_in(int chances) { return random_.next() % chances == 0; }
  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.next() % choices.size()];
  }
  /// Each doubling is as likely as the next. Round numbers are as common as they are in use.
  Size size(Size least, Size most) {
    const double share = static_cast<double>(random_.next() >> 11) * 0x1p-53;
    const auto drawn = static_cast<Size>(least * std::pow((most + 1.0) / least, share));
    return drawn >= 16 && one_in(3) ? drawn / 16 * 16 : drawn;
  }

 private:
  cases::Random random_;
};

enum class Sharing { none, a, b, both };

struct Shape {
  Size m, n, k;
  Size batch = 0;  ///< 0 for as many as make a case of the usual size.
  Sharing sharing = Sharing::none;
  bool heads = false;  ///< The batch may be interleaved.
};

Size head_size(Dice& dice) { return dice.any_of<Size>({32, 40, 48, 64, 64, 80, 96, 128, 128}); }

/// Queries times keys, or weights times values.
Shape attend(Dice& dice, Size queries, Size keys) {
  Shape shape{.m = queries, .n = keys, .k = head_size(dice), .heads = true};
  if (dice.one_in(2)) std::swap(shape.n, shape.k);
  return shape;
}

Shape sides(Dice& dice, Size least, Size most) {
  const Size side = dice.size(least, most);
  if (dice.one_in(3)) return {side, side, side};
  return {side, dice.size(least, most), dice.size(least, most)};
}

Shape awkward(Dice& dice) {
  const auto power_of_two = [&] { return dice.any_of<Size>({128, 256, 512, 1024}); };
  const auto prime = [&] { return dice.any_of<Size>({7, 17, 31, 67, 131, 257}); };
  switch (dice.any_of({0, 1, 2, 3, 4, 5, 6, 7})) {
    case 0: return {1, dice.size(2, 2000), dice.size(2, 2000)};
    case 1: return {dice.size(2, 2000), 1, dice.size(2, 2000)};
    case 2: return {1, 1, dice.size(2, 20000)};
    case 3: return {dice.size(50'000, 500'000), dice.size(2, 4), dice.size(2, 4), 1};
    case 4: return {dice.size(4, 100), dice.size(4, 100), dice.any_of<Size>({257, 513, 4097})};
    case 5: return {dice.size(2, 128), power_of_two(), power_of_two()};
    case 6: return {prime(), prime(), prime()};
    default: return {dice.size(40, 500), dice.size(40, 500), dice.size(40, 500), 3};
  }
}

struct Family {
  std::string_view name;
  Shape (*draw)(Dice&);
};

// The first eight are those of cases.csv.
constexpr std::array<Family, 10> kFamilies{{
    {"attention",
     [](Dice& dice) {
       const Size tokens = dice.size(40, 600);
       return attend(dice, tokens, tokens);
     }},
    {"decode",
     [](Dice& dice) {
       const Size queries = dice.size(1, 8);
       return attend(dice, queries, dice.size(256, 8192));
     }},
    {"tiny", [](Dice& dice) { return sides(dice, 2, 16); }},
    {"small", [](Dice& dice) { return sides(dice, 16, 100); }},
    {"broadcast",
     [](Dice& dice) {
       Shape shape = sides(dice, 8, 256);
       shape.sharing = dice.any_of({Sharing::a, Sharing::b, Sharing::both});
       return shape;
     }},
    {"deep",
     [](Dice& dice) {
       return Shape{dice.size(2, 32), dice.size(2, 32), dice.size(2048, 200'000)};
     }},
    {"shallow",
     [](Dice& dice) {
       return Shape{dice.size(2, 128), dice.size(32, 4096), dice.size(1, 16)};
     }},
    {"large", [](Dice& dice) { return sides(dice, 128, 1200); }},
    {"awkward", awkward},
    // Ten times a usual last cache.
    {"huge",
     [](Dice& dice) {
       Shape shape{dice.size(1, 32), dice.size(2, 256), dice.size(2, 256)};
       shape.batch = 80'000'000 / ((shape.m + shape.n) * shape.k + shape.m * shape.n);
       return shape;
     }},
}};

/// Tens to thousands of microseconds, in the last cache.
Size usual_batch(Dice& dice, const Shape& shape) {
  constexpr Size kMostMultiplyAdds = 400'000'000;
  const Size elements = (shape.m + shape.n) * shape.k + shape.m * shape.n;
  return std::max<Size>(1, std::min(dice.size(500'000, 4'000'000) / elements,
                                    kMostMultiplyAdds / (shape.m * shape.n * shape.k)));
}

std::string random_row(Dice& dice, const Family& family) {
  const Shape shape = family.draw(dice);
  const Size batch = shape.batch > 0 ? shape.batch : usual_batch(dice, shape);
  Dims a{shape.sharing == Sharing::a ? 1 : batch, shape.m, shape.k};
  Dims b{shape.sharing == Sharing::b ? 1 : batch, shape.k, shape.n};
  if (shape.sharing == Sharing::both) {
    const auto side = static_cast<Size>(std::ceil(std::sqrt(batch)));
    a = {side, 1, shape.m, shape.k};
    b = {1, side, shape.k, shape.n};
  }
  const bool trans_a = dice.one_in(4);
  const bool trans_b = dice.one_in(2);
  const bool trans_c = dice.one_in(6);
  const bool interleaved = shape.heads && dice.one_in(5);
  const int offset = dice.one_in(5) ? dice.any_of({1, 4}) : 0;
  const char* dtype = dice.any_of({"f32", "f32", "f32", "bf16", "bf16", "bf16", "f16", "f64"});
  const auto mark = [](bool set, std::string_view text) { return set ? text : ""; };
  const std::string name =
      fmt::format("{}{}@{}{}{}{}{}", to_string(a), mark(trans_a, "T"), to_string(b),
                  mark(trans_b, "T"), mark(trans_c, "=T"), mark(interleaved, "/heads"),
                  offset > 0 ? fmt::format("/+{}", offset) : "");
  return fmt::format("{},{},{},{},{:d},{:d},{:d},{:d},{},{}\n", family.name, name, to_string(a),
                     to_string(b), trans_a, trans_b, trans_c, interleaved, offset, dtype);
}

}  // namespace

std::string random_table(int count, std::uint64_t seed) {
  Dice dice(seed);
  std::string table = "family,name,a,b,trans_a,trans_b,trans_c,interleaved,offset,dtypes\n";
  for (int row = 0; row < count; ++row)
    table += random_row(dice, kFamilies[row % kFamilies.size()]);
  return table;
}

}  // namespace batchmm::bench
