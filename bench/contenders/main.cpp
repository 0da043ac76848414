// A contender's process: answers the driver until it hangs up.
#include <dlfcn.h>
#include <fmt/core.h>

#include <exception>
#include <filesystem>

#include "contenders/heat.hpp"
#include "protocol.hpp"

namespace batchmm::bench {
namespace {

std::string openmp_runtime() {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "omp_get_max_threads"), &library) == 0) return "none";
  return std::filesystem::path(library.dli_fname).lexically_normal();
}

void serve() {
  const auto setup = receive<Setup>(kContenderSocket);
  if (!setup) throw Error(ErrorCode::invalid_argument, "this program is started by `race`");
  const std::vector<Entry> entries = entries_of(setup->table);
  send(kContenderSocket, Greeting{contender_version(), openmp_runtime()});

  std::optional<Heat> heat;
  std::size_t heat_entry = 0;
  while (const auto turn = receive<Turn>(kContenderSocket)) {
    if (!heat || heat_entry != turn->entry) {
      heat_entry = turn->entry;
      heat.emplace(entries.at(heat_entry), setup->variant);
    }
    send(kContenderSocket, heat->take_turn(*turn));
  }
}

}  // namespace
}  // namespace batchmm::bench

int main(int /*argc*/, char** argv) {
  try {
    batchmm::bench::serve();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return 2;
  }
}
