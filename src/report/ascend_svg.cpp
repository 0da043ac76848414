// Two views of a schedule: the tiles of C with the core that takes each, and the rounds of each
// core.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "ascend/schedule.hpp"
#include "report/ascend_plan.hpp"
#include "report/common.hpp"
#include "report/svg.hpp"

namespace batchmm::report {
namespace {

using Anchor = Svg::Anchor;
using ascend::Schedule;
using ascend::Work;

constexpr double kPageWidth = 1120;
constexpr double kTile = 26;
constexpr double kLine = 22;
constexpr const char* kIdle = "#eeeeee";
constexpr const char* kTail = "#f08a76";
constexpr std::array kRoundColours{"#a9cce8", "#b5dfae", "#f6dd95",
                                   "#cdbbe5", "#9fdcd6", "#e8c9a6"};

// The indices that fit a picture: all of them, or the first and the last, with kGap between.
constexpr std::int64_t kGap = -1;

std::vector<std::int64_t> shown(std::int64_t count, std::int64_t most) {
  std::vector<std::int64_t> indices;
  const std::int64_t head = count <= most ? count : std::min(most * 2 / 3, most - 2);
  indices.resize(head);
  std::iota(indices.begin(), indices.end(), 0);
  if (head == count) return indices;
  indices.push_back(kGap);
  for (std::int64_t i = count - (most - head - 1); i < count; ++i) indices.push_back(i);
  return indices;
}

class Picture {
 public:
  Picture(const Problem& problem, const ascend::Plan& plan) : plan_(plan), schedule_(plan) {
    heading(concat(name(plan.choice.strategy), " on ", plan.chip.name, ": ", describe(problem)),
            16);
    heading(concat(schedule_.rounds, schedule_.rounds == 1 ? " round" : " rounds", " on ",
                   schedule_.cores, plan.uses_cube() ? " cube" : " vector", " cores, with ",
                   schedule_.tail_cores, " at work in the last. Core use ",
                   std::lround(100 * schedule_.core_use), "%. A colour is a round",
                   has_tail() ? "; red is the tail." : "."),
            13);
    if (schedule_.has_tiles()) draw_matrices();
    draw_rounds();
  }

  [[nodiscard]] std::string finish() const { return svg_.finish(); }

 private:
  [[nodiscard]] bool has_tail() const {
    return schedule_.core_use < 1 || (schedule_.rounds > 1 && schedule_.tail_pieces > 1);
  }

  [[nodiscard]] bool has_window() const {
    return schedule_.row_tiles > 1 && schedule_.column_tiles > 1;
  }

  [[nodiscard]] const char* colour(std::int64_t round) const {
    return has_tail() && round + 1 == schedule_.rounds
               ? kTail
               : kRoundColours[round % kRoundColours.size()];
  }

  void heading(const std::string& text, int size) {
    svg_.text({0, top_ + kLine / 2}, text, size);
    top_ += kLine;
  }

  void section(const std::string& text) {
    top_ += kLine / 2;
    heading(text, 13);
  }

  void draw_matrices() {
    const ascend::Tiling& tiling = plan_.tiling;
    section(concat("Tiles of C, ", share_m(tiling), "x", share_n(tiling),
                   " each. The number is the core",
                   has_window() ? "; the line follows the order of work." : "."));
    // A tall thin matrix is drawn on its side, to use the width of the page.
    const bool sideways = schedule_.column_tiles == 1 && schedule_.row_tiles > 8;
    if (sideways) heading("M runs from left to right.", 13);
    const auto down = shown(sideways ? 1 : schedule_.row_tiles, 24);
    const auto across = shown(sideways ? schedule_.row_tiles : schedule_.column_tiles, 42);
    const double width = std::max(kTile * across.size(), 2.2 * kTile) + kTile / 2;
    const double height = kTile * down.size() + kLine;
    const auto per_line = std::max<std::int64_t>(1, static_cast<std::int64_t>(kPageWidth / width));
    const auto lines = std::clamp<std::int64_t>(static_cast<std::int64_t>(400 / height), 1, 4);
    const auto batches =
        shown(plan_.operation.batches, std::max<std::int64_t>(per_line * lines, 3));
    for (std::int64_t i = 0; i < std::ssize(batches); ++i) {
      const Point corner{width * (i % per_line), top_};
      const bool gap = batches[i] == kGap;
      svg_.text({corner.x, corner.y + kLine * 0.6}, gap ? "..." : concat("batch ", batches[i]), 10);
      if (!gap) draw_matrix(batches[i], {corner.x, corner.y + kLine}, down, across, sideways);
      if ((i + 1) % per_line == 0 || i + 1 == std::ssize(batches))
        top_ += gap && per_line == 1 ? kLine : height;
    }
  }

  void draw_matrix(std::int64_t batch, Point corner, const std::vector<std::int64_t>& down,
                   const std::vector<std::int64_t>& across, bool sideways) {
    struct Cell {
      ascend::Turn turn;
      std::int64_t order;
      Point centre;
    };
    std::vector<Cell> cells;
    for (std::size_t y = 0; y < down.size(); ++y) {
      for (std::size_t x = 0; x < across.size(); ++x) {
        const Point centre{corner.x + kTile * (x + 0.5), corner.y + kTile * (y + 0.5)};
        if (down[y] == kGap || across[x] == kGap) {
          svg_.text(centre, "...", 10, Anchor::middle);
          continue;
        }
        const TilePosition tile =
            sideways ? TilePosition{across[x], 0} : TilePosition{down[y], across[x]};
        const std::int64_t order = schedule_.order_of(batch, tile);
        cells.push_back({schedule_.turn_of(order), order, centre});
        svg_.box({centre.x - kTile / 2, centre.y - kTile / 2}, kTile, kTile,
                 colour(cells.back().turn.round), tooltip(cells.back().turn));
      }
    }
    std::ranges::sort(cells, {}, &Cell::order);
    for (std::size_t i = 1; i < cells.size() && has_window(); ++i) {
      if (cells[i].order == cells[i - 1].order + 1) svg_.line(cells[i - 1].centre, cells[i].centre);
    }
    for (const auto& [turn, order, centre] : cells) {
      const std::int64_t pieces = turn.round + 1 == schedule_.rounds ? schedule_.tail_pieces : 1;
      svg_.text(centre,
                pieces == 1 ? concat(turn.core) : concat(turn.core, '-', turn.core + pieces - 1),
                pieces == 1 ? 11 : 8, Anchor::middle);
    }
  }

  void draw_rounds() {
    constexpr double kLabelWidth = 70;
    constexpr double kRowHeight = 28;
    const bool pieces = schedule_.tail_pieces > 1;
    section(
        schedule_.has_tiles()
            ? concat("Each core's work in each round: the batch, over the tile's row and column",
                     !pieces                 ? "."
                     : plan_.tiling.k_splits ? "; after a slash, the slice of K."
                                             : "; after a slash, the piece.")
        : plan_.tiling.zero_elems
            ? "Each core clears one run of C."
            : "Each core's work in each round: the first batch, over the number of batches.");
    const auto cores = shown(schedule_.cores, 64);
    const double width = cores.size() > 36 ? 26 : 34;
    const auto left = [&](std::size_t x) { return kLabelWidth + width * x; };
    svg_.text({kLabelWidth - 6, top_ + kLine / 2}, "core", 10, Anchor::end);
    for (std::size_t x = 0; x < cores.size(); ++x) {
      svg_.text({left(x) + width / 2, top_ + kLine / 2},
                cores[x] == kGap ? "..." : concat(cores[x]), 10, Anchor::middle);
    }
    top_ += kLine;
    for (const std::int64_t round : shown(schedule_.rounds, 12)) {
      svg_.text({kLabelWidth - 6, top_ + kRowHeight / 2},
                round == kGap ? "..." : concat("round ", round), 10, Anchor::end);
      for (std::size_t x = 0; x < cores.size() && round != kGap; ++x) {
        if (cores[x] == kGap) continue;
        const auto work = schedule_.work(round, cores[x]);
        svg_.box({left(x), top_}, width, kRowHeight, work ? colour(round) : kIdle,
                 tooltip({round, cores[x]}));
        if (!work || plan_.tiling.zero_elems) continue;
        const auto [upper, lower] = labels(round, *work);
        svg_.text({left(x) + width / 2, top_ + kRowHeight * 0.3}, upper, upper.size() > 4 ? 7 : 9,
                  Anchor::middle);
        svg_.text({left(x) + width / 2, top_ + kRowHeight * 0.7}, lower, lower.size() > 6 ? 7 : 9,
                  Anchor::middle);
      }
      top_ += kRowHeight;
    }
  }

  [[nodiscard]] std::array<std::string, 2> labels(std::int64_t round, const Work& work) const {
    const auto [begin, end] = work.batches;
    if (!schedule_.has_tiles()) return {concat(begin), concat('+', end - begin)};
    const bool split = round + 1 == schedule_.rounds && schedule_.tail_pieces > 1;
    return {split ? concat(begin, '/', work.piece) : concat(begin),
            concat(work.tile.row, ',', work.tile.column)};
  }

  [[nodiscard]] std::string tooltip(const ascend::Turn& turn) const {
    const auto work = schedule_.work(turn.round, turn.core);
    const std::string who = concat("round ", turn.round, ", core ", turn.core, ": ");
    if (!work) return who + "idle";
    const auto [begin, end] = work->batches;
    if (!schedule_.has_tiles()) {
      return concat(who, plan_.tiling.zero_elems ? "elements " : "batches ", begin, " to ",
                    end - 1);
    }
    return concat(who, "batch ", begin, ", tile ", work->tile.row, ",", work->tile.column);
  }

  const ascend::Plan& plan_;
  Schedule schedule_;
  Svg svg_;
  double top_ = 0;
};

}  // namespace

std::string svg(const Problem& problem, const ascend::Plan& plan) {
  return Picture(problem, plan).finish();
}

}  // namespace batchmm::report
