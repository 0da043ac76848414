#pragma once

#include <string>
#include <vector>

#include "batchmm/record.hpp"

namespace batchmm::cli {

/// Prints records on standard output as the rows of one table, many with each write.
class TablePrinter {
 public:
  enum class Form { csv, json, columns };

  explicit TablePrinter(Form form) : form_(form) {}

  /// Whether the record has the fields of the header, if there is one.
  [[nodiscard]] bool fits(const Record& record) const;
  void add(const Record& record);
  /// Prints all that was added.
  void flush();

 private:
  Form form_;
  std::vector<std::string> titles_;
  std::string pending_;
};

}  // namespace batchmm::cli
