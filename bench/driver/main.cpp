// Races batchmm against its peers and the machine's limit on a table of cases.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <random>
#include <regex>
#include <sstream>

#include "cases/input_file.hpp"
#include "cases/optional_output.hpp"
#include "cases/reject.hpp"
#include "driver/duels.hpp"
#include "driver/process.hpp"
#include "driver/random_cases.hpp"
#include "driver/report.hpp"

namespace batchmm::bench {
namespace {

constexpr int kExitWrong = 1;
constexpr int kExitBadInput = 2;
// Some twenty thousand rows: a race of hours.
constexpr std::size_t kMaxTableBytes = std::size_t{1} << 20;

struct Settings {
  std::string table_path;
  int random_cases = 0;
  std::uint64_t seed = std::random_device()();
  std::string only;
  std::vector<std::string> who = default_names();
  int threads = num_threads();
  int rounds = 3;
  double seconds = 0.04;
  bool cold = false;
  std::optional<std::string> csv_path;
};

void set_contenders_environment(int threads) {
  for (const char* variable : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    setenv(variable, std::to_string(threads).c_str(), /*replace=*/1);
  }
  // OpenBLAS's idle threads spin for 2^20 cycles, not 2^28: enough to bridge its own calls, and
  // over before they can slow a way that spreads the batch with OpenMP.
  setenv("OPENBLAS_THREAD_TIMEOUT", "20", /*replace=*/1);
  // Some systems set these, and so hold OpenBLAS to an older CPU's kernels.
  unsetenv("OPENBLAS_CORETYPE");
  unsetenv("OPENBLAS_L2_SIZE");
}

/// The contenders take turns, so that a drift in the machine's speed hits all alike. Each keeps its
/// best round.
std::vector<Timing> race_case(std::deque<Process>& processes, const Turn& turn, int rounds) {
  std::vector<Timing> best(processes.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t place = 0; place < processes.size(); ++place) {
      if (round > 0 && best[place].status != Status::timed) continue;
      const Timing timing = processes[place].take(turn);
      if (round == 0 || timing.status != Status::timed || timing.seconds < best[place].seconds) {
        best[place] = timing;
      }
    }
  }
  return best;
}

/// Prints each failure of batchmm's, and returns whether there was any.
bool report_failures(const std::vector<Contender>& roster, const std::vector<Result>& results) {
  bool any = false;
  for (const Result& result : results) {
    for (std::size_t place = 0; place < roster.size(); ++place) {
      const Timing& timing = result.timings[place];
      const bool failed = timing.status == Status::wrong || timing.status == Status::crashed;
      if (!failed || roster[place].role != Role::batchmm) continue;
      fmt::print(stderr, "race: {} failed on {}: {}\n", roster[place].name,
                 label_of(result.entry.problem), timing.detail);
      any = true;
    }
  }
  return any;
}

int race(const Settings& settings) {
  const std::vector<Contender> roster = roster_of(settings.who);
  std::string table;
  std::vector<Entry> chosen;
  if (settings.random_cases > 0) {
    fmt::print("The cases of --random {} --seed {}\n", settings.random_cases, settings.seed);
    table = random_table(settings.random_cases, settings.seed);
    chosen = entries_of(table);
  } else {
    cases::about(settings.table_path, [&] {
      table = cases::InputFile(settings.table_path).read_text(kMaxTableBytes);
      if (table.size() == kMaxTableBytes) cases::reject("the table is too long to race");
      chosen = entries_of(table);
    });
  }
  const std::regex only(settings.only);
  std::erase_if(chosen, [&](const Entry& x) { return !regex_search(label_of(x.problem), only); });
  if (chosen.empty()) cases::reject("no case to race");

  // Checked now, so that a bad path does not cost a whole race.
  const cases::OptionalOutput csv("--csv", settings.csv_path);

  set_contenders_environment(settings.threads);
  std::deque<Process> processes;
  std::vector<Greeting> greetings;
  greetings.reserve(roster.size());
  for (const Contender& contender : roster) {
    greetings.push_back(processes.emplace_back(contender, table).greeting());
  }

  const Report report(roster, chosen);
  report.print_header(settings.threads, greetings);
  std::vector<Result> results;
  for (const Entry& entry : chosen) {
    const Turn turn{entry.index, settings.seconds, settings.cold};
    results.push_back({entry, race_case(processes, turn, settings.rounds)});
    report.print_row(results.back());
  }
  report.print_summary(results);
  print_duels(roster, results);
  std::ostringstream rows;
  write_csv(rows, roster, results);
  std::fflush(stdout);  // The rows may follow the report there.
  csv.write(rows.str());
  return report_failures(roster, results) ? kExitWrong : 0;
}

int run(int argc, char** argv) {
  Settings settings;
  CLI::App app("Races batchmm against its peers and the machine's limit.", "race");
  app.option_defaults()->always_capture_default();
  CLI::App* source = app.add_option_group("Cases")->require_option(1);
  source->add_option("cases", settings.table_path, "A CSV table of cases");
  source->add_option("--random", settings.random_cases, "Draw this many shapes, layouts and dtypes")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--seed", settings.seed, "Draw the same cases again")->default_str("");
  app.add_option("--only", settings.only, "Cases whose \"family name dtype\" has this regex");
  app.add_option("--who", settings.who, "Contenders, with commas: " + known_names())
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--threads", settings.threads, "Threads for every contender")
      ->check(CLI::Range(1, kMaxThreads));
  app.add_option("--rounds", settings.rounds, "Turns for each contender on each case")
      ->check(CLI::Range(1, 1000));
  app.add_option("--seconds", settings.seconds, "The length of a turn")
      ->check(CLI::Range(0.0, 3600.0));
  app.add_flag("--cold", settings.cold, "Empty the caches before each call");
  app.add_option("--csv", settings.csv_path, "Also write the rows here, with each fastest way");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  return race(settings);
}

}  // namespace
}  // namespace batchmm::bench

int main(int argc, char** argv) {
  try {
    return batchmm::bench::run(argc, argv);
  } catch (const std::regex_error& error) {
    fmt::print(stderr, "race: --only: {}\n", error.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "race: {}\n", error.what());
  }
  return batchmm::bench::kExitBadInput;
}
