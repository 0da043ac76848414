#include "driver/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "batchmm/options.hpp"
#include "cases/reject.hpp"

namespace batchmm::bench {
namespace {

constexpr std::array<std::string_view, 3> kPeers = {"onednn", "openblas", "libxsmm"};
constexpr std::string_view kForcedPrefix = "batchmm:";

std::vector<Contender> contenders_named(const std::string& name) {
  if (name == "batchmm") return {{name, Role::batchmm, "batchmm", ""}};
  if (name == "oneoff") return {{name, Role::batchmm, "batchmm", name}};
  if (name.starts_with(kForcedPrefix)) {
    const Strategy strategy = parse_strategy(name.substr(kForcedPrefix.size()));
    return {{name, Role::batchmm, "batchmm", std::string(batchmm::name(strategy))}};
  }
  if (std::ranges::count(kPeers, name) > 0) return {{name, Role::peer, name, ""}};
  if (name == "limit") {
    return {{"peak", Role::limit, "peak", ""}, {"stream", Role::limit, "stream", ""}};
  }
  cases::reject("unknown contender '{}'; there are {}", name, known_names());
}

}  // namespace

std::vector<std::string> default_names() {
  std::vector<std::string> names = {"batchmm"};
  names.insert(names.end(), kPeers.begin(), kPeers.end());
  names.emplace_back("limit");
  return names;
}

std::string known_names() {
  return fmt::format("{}, oneoff (matmul() without a prepared plan), {}STRATEGY",
                     fmt::join(default_names(), ", "), kForcedPrefix);
}

std::vector<Contender> roster_of(const std::vector<std::string>& names) {
  std::vector<Contender> roster;
  for (const std::string& name : names) {
    for (const Contender& contender : contenders_named(name)) {
      if (std::ranges::count(roster, contender.name, &Contender::name) == 0) {
        roster.push_back(contender);
      }
    }
  }
  return roster;
}

}  // namespace batchmm::bench
