#include "support/fork.hpp"

#include <sys/wait.h>
#include <unistd.h>

namespace batchmm::test {

testing::AssertionResult holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child < 0) return testing::AssertionFailure() << "fork failed";
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child's wait status is " << status;
}

}  // namespace batchmm::test
