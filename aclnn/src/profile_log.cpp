#include "profile_log.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

namespace batchmm::aclnn {
namespace {

// Fields of a plan's record and its profile's. None holds users' text, or anything to quote.
constexpr std::array kColumns{"a",         "b",          "trans_a",  "trans_b",    "dtype",
                              "out_dtype", "alpha",      "beta",     "sum_batch",  "hf32",
                              "b_nz",      "chip",       "strategy", "tiling_key", "cores",
                              "times",     "kernel_us",  "mac_us",   "scalar_us",  "mte1_us",
                              "mte2_us",   "fixpipe_us", "vec_us",   "bottleneck"};

constexpr std::size_t kMaxRemembered = 4096;

struct Log {
  std::mutex mutex;
  std::string path;
  std::ofstream file;
  std::map<std::string, std::string>
      rows;  ///< By their plans, since a prediction can take seconds.

  // Each row is flushed, since programs under development end in all sorts of ways.
  void write(const std::string& row) {
    if (file << row << '\n' << std::flush) return;
    throw Error(ErrorCode::invalid_argument,
                "cannot write BATCHMM_PROFILE, " + path + ": " + std::strerror(errno));
  }
};

// Never destroyed, since a program's static destructors may still multiply.
Log& log() {
  static Log& only = *new Log;
  return only;
}

void print(std::ostream& /*out*/, std::monostate /*blank*/) {}
// A table takes only finite factors, and any but 0 and 1 has the same plan.
void print(std::ostream& out, double number) { out << (std::isfinite(number) ? number : 2); }
void print(std::ostream& out, const auto& value) { out << value; }

Record in_columns(const Record& record) {
  Record chosen;
  for (const char* column : kColumns) {
    const auto field = std::ranges::find(record, column, &Field::name);
    chosen.push_back(field == record.end() ? Field{} : *field);
  }
  return chosen;
}

// Each after a comma.
std::string cells(const Record& record) {
  std::ostringstream row;
  row.imbue(std::locale::classic());
  row.precision(9);
  for (const Field& field : record)
    std::visit([&](const auto& value) { print(row << ',', value); }, field.value);
  return row.str();
}

}  // namespace

void open_profile_log() {
  const char* named = std::getenv("BATCHMM_PROFILE");
  const std::string path = named == nullptr ? "" : named;
  const std::scoped_lock lock(log().mutex);
  if (path == log().path && log().file.is_open() && log().file.good()) return;
  log().path = path;
  log().file.close();
  if (path.empty()) return;
  log().file.open(path);
  std::string header = "name";
  for (const char* column : kColumns) header.append(",").append(column);
  log().write(header);
}

bool is_profiling() {
  const std::scoped_lock lock(log().mutex);
  return log().file.is_open();
}

std::string profile_row(const char* operation, const Plan& on_chip) {
  Record record = on_chip.record();
  const std::string plan = cells(record);
  {
    const std::scoped_lock lock(log().mutex);
    if (const auto known = log().rows.find(plan); known != log().rows.end())
      return operation + known->second;
  }
  try {
    std::ranges::copy(on_chip.profile().record(), std::back_inserter(record));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
  }
  const std::scoped_lock lock(log().mutex);
  if (log().rows.size() == kMaxRemembered) log().rows.clear();
  return operation + (log().rows[plan] = cells(in_columns(record)));
}

void log_profile_row(const std::string& row) {
  const std::scoped_lock lock(log().mutex);
  if (log().file.is_open()) log().write(row);
}

}  // namespace batchmm::aclnn
