// What the driver and a contender's process say to each other. They speak strictly in turns: the
// driver sends a Setup and gets a Greeting, then sends any number of Turns and gets a Timing each.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace batchmm::bench {

/// Where a contender finds its socket. Standard output would not do: peers print to it.
inline constexpr int kContenderSocket = 3;

struct Setup {
  std::string table;    ///< The text of the case table.
  std::string variant;  ///< The contender's own business, such as a strategy to force.
};

struct Greeting {
  std::string version;
  std::string openmp;  ///< The path of the OpenMP runtime that the process loaded.
};

struct Turn {
  std::size_t entry = 0;  ///< An Entry's index.
  double seconds = 0;     ///< How long to keep timing.
  bool cold = false;      ///< Empty the caches before each call.
};

enum class Status { unsupported, timed, wrong, crashed };

struct Timing {
  Status status = Status::unsupported;
  double seconds = 0;  ///< Of one product, if timed.
  std::string detail;  ///< The way that was fastest, or else why there is no time.
};

/// One case in one dtype.
struct Entry {
  std::size_t index;  ///< Among the table's entries.
  int line;           ///< Shared by the dtypes of a row.
  cases::Case problem;
  bool trans_c = false;  ///< C is stored with its last two axes swapped.
  int offset = 0;        ///< Each tensor starts this many elements into a cache line.
};

/// Throws Error for the first row that is bad.
std::vector<Entry> entries_of(std::string_view table);

/// Sends to a closed socket are dropped; the next receive() tells of it.
template <class Message>
void send(int socket, const Message& message);
/// Empty once the other side has gone.
template <class Message>
std::optional<Message> receive(int socket);

}  // namespace batchmm::bench
