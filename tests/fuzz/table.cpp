// `batchmm plan --cases`, on tables of shapes and the profiler's, and so each target's planner too.
#include "commands.hpp"
#include "fuzzing.hpp"

using namespace batchmm;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cli::Arguments arguments;
  arguments.command = cli::Command::plan;
  arguments.table = fuzz::as_file(data, size);
  arguments.json = size % 3 == 1;
  arguments.columns = size % 3 == 2;
  fuzz::succeeds([&] { cli::execute(arguments); });
  return 0;
}
