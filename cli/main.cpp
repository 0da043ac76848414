#include <exception>
#include <new>

#include "arguments.hpp"
#include "commands.hpp"
#include "console.hpp"

int main(int argc, char** argv) {
  using namespace batchmm::cli;
  report_failed_writes();
  try {
    const auto arguments = parse_arguments(argc, argv);
    return static_cast<int>(arguments ? execute(*arguments) : Status::done);
  } catch (const batchmm::Error& error) {
    print_error(error.what());
    return static_cast<int>(status_of(error));
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return static_cast<int>(Status::bad_input);
}
