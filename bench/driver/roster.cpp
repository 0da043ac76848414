#include "driver/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "batchmm/options.hpp"
#include "cases/reject.hpp"

namespace batchmm::bench {
namespace {

struct Entrant {
  std::string_view name;
  Role role;
  std::string_view program;
  bool by_default;
};

// A program that serves several is told which by the name.
constexpr Entrant kEntrants[] = {
    {"batchmm", Role::batchmm, "batchmm", true}, {"onednn", Role::peer, "onednn", true},
    {"openblas", Role::peer, "openblas", true},  {"libxsmm", Role::peer, "libxsmm", true},
    {"oneoff", Role::batchmm, "batchmm", true},  {"packed", Role::batchmm, "batchmm", false},
    {"c-plan", Role::batchmm, "batchmm", false}, {"c", Role::batchmm, "batchmm", false},
    {"python", Role::batchmm, "numpy", true},    {"einsum", Role::batchmm, "numpy", false},
    {"baddbmm", Role::batchmm, "numpy", false},  {"numpy", Role::peer, "numpy", true},
    {"tensors", Role::batchmm, "torch", false},  {"torch-enabled", Role::batchmm, "torch", true},
    {"torch", Role::peer, "torch", true},        {"aclnn", Role::batchmm, "aclnn", false}};
constexpr std::string_view kForcedPrefix = "batchmm:";

std::vector<Contender> contenders_named(const std::string& name) {
  const auto* entrant = std::ranges::find(kEntrants, name, &Entrant::name);
  if (entrant != std::end(kEntrants)) {
    return {{name, entrant->role, std::string(entrant->program), name}};
  }
  if (name.starts_with(kForcedPrefix)) {
    const Strategy strategy = parse_strategy(name.substr(kForcedPrefix.size()));
    return {{name, Role::batchmm, "batchmm", std::string(batchmm::name(strategy))}};
  }
  if (name == "limit") {
    return {{"peak", Role::limit, "peak", ""}, {"stream", Role::limit, "stream", ""}};
  }
  cases::reject("unknown contender '{}'; there are {}", name, known_names());
}

std::vector<std::string> names_of(bool all) {
  std::vector<std::string> names;
  for (const Entrant& entrant : kEntrants) {
    if (all || entrant.by_default) names.emplace_back(entrant.name);
  }
  names.emplace_back("limit");
  return names;
}

}  // namespace

std::vector<std::string> default_names() { return names_of(/*all=*/false); }

std::string known_names() {
  return fmt::format("{}, {}STRATEGY, and all", fmt::join(names_of(/*all=*/true), ", "),
                     kForcedPrefix);
}

std::vector<Contender> roster_of(const std::vector<std::string>& names) {
  std::vector<Contender> roster;
  for (const std::string& name : names) {
    for (const Contender& contender :
         name == "all" ? roster_of(names_of(/*all=*/true)) : contenders_named(name)) {
      if (std::ranges::count(roster, contender.name, &Contender::name) == 0) {
        roster.push_back(contender);
      }
    }
  }
  return roster;
}

}  // namespace batchmm::bench
