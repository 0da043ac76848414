#include <csignal>
#include <exception>
#include <new>

#include "arguments.hpp"
#include "commands.hpp"
#include "console.hpp"

int main(int argc, char** argv) {
  using namespace batchmm::cli;
  // A closed pipe or a file size limit then fails a write, which is reported and cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const auto arguments = parse_arguments(argc, argv);
    return static_cast<int>(arguments ? execute(*arguments) : Status::done);
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return static_cast<int>(Status::bad_input);
}
