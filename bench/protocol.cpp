#include "protocol.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cases/reject.hpp"
#include "cases/table.hpp"
#include "cases/text.hpp"

namespace batchmm::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, table, variant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, version, openmp)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Turn, entry, seconds, cold)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, status, seconds, detail)

std::vector<Entry> entries_of(std::string_view table) {
  std::vector<Entry> entries;
  const cases::Sheet sheet = cases::find_sheet(table, cases::names_shapes, "the columns a and b");
  const cases::Column trans_c = sheet.header.column({"trans_c"});
  const cases::Column offset = sheet.header.column({"offset"});
  const auto parse_offset = [&](std::string_view cell) {
    const double value = sheet.header.parse_number(cell);
    if (value < 0 || value > 63 || value != std::trunc(value)) {
      cases::reject("{} is not a whole number from 0 to 63", cell);
    }
    return static_cast<int>(value);
  };
  cases::for_each_row(sheet, {}, [&](const cases::Row& row, const cases::CsvRow& cells) {
    cases::about(fmt::format("line {}", row.line), [&] {
      if (!row.error.empty()) cases::reject("{}", row.error);
      for (const cases::Case& problem : row.cases) {
        cases::layouts_of(problem);  // Throws if the shapes make no product.
        Entry entry{entries.size(), row.line, problem};
        trans_c.read(cells, entry.trans_c, cases::parse_flag);
        offset.read(cells, entry.offset, parse_offset);
        entries.push_back(entry);
      }
    });
  });
  return entries;
}

// A message is one line of JSON.

template <class Message>
void send(int socket, const Message& message) {
  const std::string line =
      nlohmann::json(message).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

template <class Message>
std::optional<Message> receive(int socket) {
  std::string line;
  while (!line.ends_with('\n')) {
    std::array<char, 4096> piece{};
    const ssize_t size = recv(socket, piece.data(), piece.size(), 0);
    if (size <= 0) return std::nullopt;
    line.append(piece.data(), size);
  }
  return nlohmann::json::parse(line).get<Message>();
}

template void send(int, const Setup&);
template void send(int, const Greeting&);
template void send(int, const Turn&);
template void send(int, const Timing&);
template std::optional<Setup> receive(int);
template std::optional<Greeting> receive(int);
template std::optional<Turn> receive(int);
template std::optional<Timing> receive(int);

}  // namespace batchmm::bench
