// A plan's predicted times, and what a search made of it.
#pragma once

#include "ascend/tune/advice.hpp"
#include "ascend/tune/search.hpp"
#include "report/launches.hpp"

namespace batchmm::report {

std::string explain(const Problem& problem, const ascend::Plan& plan, Launches launches);
Record record(const ascend::Plan& plan, Launches launches);

std::string explain(const ascend::Search& search, const ascend::StockOptions& stock);
Record record(const ascend::Search& search, const ascend::StockOptions& stock);

}  // namespace batchmm::report
