#include <iomanip>

#include "ascend/usage.hpp"
#include "report/ascend_plan.hpp"
#include "report/ascend_profile.hpp"
#include "report/common.hpp"

namespace batchmm::report {
namespace {

// Smaller gains are well within the model's error.
constexpr double kGainWorthListing = 1.02;

std::string fixed(double value, int digits) {
  return concat(std::fixed, std::setprecision(digits), value);
}

// Folding the batch into M saves padding, so the best plan's roofline may be the lower.
double roofline_us(const ascend::Search& search) {
  return std::min(ascend::Roofline(search.given.plan).us(),
                  ascend::Roofline(search.best.plan).us());
}

std::string cell(const Field& field) {
  const auto* number = std::get_if<std::int64_t>(&field.value);
  return number ? concat(*number) : "-";
}

Cells side_by_side(const ascend::Search& search) {
  const ascend::Plan& given = search.given.plan;
  const ascend::Plan& best = search.best.plan;
  Cells cells{{"", given.is_canns() ? "CANN's plan" : "given plan", "best plan"},
              {"predicted kernel(us)", fixed(search.given.us(), 3), fixed(search.best.us(), 3)},
              {"strategy", std::string(name(given.choice.strategy)),
               std::string(name(best.choice.strategy))}};
  const Record before = kernel_settings(given);
  const Record after = kernel_settings(best);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (cell(before[i]) != "-" || cell(after[i]) != "-")
      cells.push_back({before[i].name, cell(before[i]), cell(after[i])});
  }
  return cells;
}

std::string describe(const ascend::Advice& advice, double stock_us) {
  if (!advice.strategy)
    return concat(advice.change, ": not simulated, as the product is too large");
  return concat(advice.change, ": ", fixed(stock_us / advice.us, 2), "x, ", fixed(advice.us, 3),
                " us by ", name(*advice.strategy));
}

}  // namespace

std::string explain(const ascend::Search& search, const ascend::StockOptions& stock) {
  const ascend::Plan& best = search.best.plan;
  const double floor_us = roofline_us(search);
  std::string text = boxed(side_by_side(search));
  text += line("gain",
               concat("a predicted ", fixed(search.given.us() / search.best.us(), 2), "x; ",
                      floor_us > 0 ? concat("the roofline, ", fixed(floor_us, 3), " us, leaves ",
                                            fixed(search.given.us() / floor_us, 2), "x")
                                   : "the roofline sets no limit"));
  text += line("", concat("it leaves out the start of each kernel, ",
                          fixed(search.best.timeline.front().start_up_us, 3), " us"));
  text += line("searched", concat(search.ranked, " plans in closed form, and ", search.simulated,
                                  " on the model"));
  if (search.best.us() < search.given.us()) {
    std::string options = concat("--strategy ", name(best.choice.strategy));
    for (const Field& field : best.overrides.record())
      options += concat(" --set ", field.name, '=', cell(field));
    text += line("options", options);
  }
  text +=
      line("stock CANN",
           "takes no tiling. Predicted gains of what its users can change, without the cost of");
  text += line("", "making the change:");
  for (const ascend::Advice& advice : stock.advice)
    text += line("", concat("  ", describe(advice, stock.us)));
  return text + (stock.advice.empty() ? line("", "  nothing") : "");
}

Record record(const ascend::Search& search, const ascend::StockOptions& stock) {
  const double floor_us = roofline_us(search);
  std::string advice;
  for (const ascend::Advice& each : stock.advice) {
    if (stock.us / each.us >= kGainWorthListing)
      advice.append(advice.empty() ? "" : "; ").append(describe(each, stock.us));
  }
  Record fields{{"untuned_strategy", std::string(name(search.given.plan.choice.strategy))},
                {"untuned_us", search.given.us()},
                {"tuned_us", search.best.us()},
                {"gain", search.given.us() / search.best.us()},
                {"roofline_us", floor_us},
                {"headroom", {}},
                {"plans_ranked", std::int64_t{search.ranked}},
                {"plans_simulated", std::int64_t{search.simulated}},
                {"stock_advice", advice}};
  if (floor_us > 0)
    std::ranges::find(fields, "headroom", &Field::name)->value = search.given.us() / floor_us;
  return fields;
}

}  // namespace batchmm::report
