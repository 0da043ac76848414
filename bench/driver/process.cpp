#include "driver/process.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>

namespace batchmm::bench {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

Process::Process(const Contender& contender, const std::string& table)
    : program_(std::filesystem::read_symlink("/proc/self/exe")
                   .replace_filename("contender-" + contender.program)),
      setup_{table, contender.variant} {
  start();
}

Timing Process::take(const Turn& turn) {
  kill(id_, SIGCONT);
  send(socket_, turn);
  if (const auto timing = receive<Timing>(socket_)) {
    pause();
    return *timing;
  }
  const std::string cause = end();
  start();
  return {.status = Status::crashed, .detail = cause};
}

void Process::start() {
  int sockets[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), "socketpair");
  id_ = checked(fork(), "fork");
  if (id_ == 0) {
    // A stopped process would never notice that the driver has gone.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(sockets[1], kContenderSocket);
    execl(program_.c_str(), program_.c_str(), nullptr);
    _exit(127);
  }
  close(sockets[1]);
  socket_ = sockets[0];

  send(socket_, setup_);
  const auto greeting = receive<Greeting>(socket_);
  if (!greeting) {
    throw Error(ErrorCode::unsupported, fmt::format("{} did not start: {}", program_, end()));
  }
  greeting_ = *greeting;
  pause();
}

void Process::pause() const {
  kill(id_, SIGSTOP);
  // WNOWAIT leaves a process that has died instead for end() to collect.
  siginfo_t info;
  waitid(P_PID, id_, &info, WSTOPPED | WEXITED | WNOWAIT);
}

std::string Process::end() {
  if (id_ == 0) return {};
  close(socket_);
  kill(id_, SIGKILL);
  int status = 0;
  waitpid(id_, &status, 0);
  id_ = 0;
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace batchmm::bench
