#pragma once

#include <sys/types.h>

#include <string>

#include "driver/roster.hpp"
#include "protocol.hpp"

namespace batchmm::bench {

/// A contender's process. It is stopped between its turns, so that its idle threads cannot spin
/// while another is timed.
class Process {
 public:
  /// Throws Error if the program does not start.
  Process(const Contender& contender, const std::string& table);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(); }

  [[nodiscard]] const Greeting& greeting() const { return greeting_; }

  /// After a crash, a new process takes the next turn.
  Timing take(const Turn& turn);

 private:
  void start();
  void pause() const;
  /// Returns how the process ended, in words.
  std::string end();

  std::string program_;
  Setup setup_;
  Greeting greeting_;
  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace batchmm::bench
