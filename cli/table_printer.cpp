#include "table_printer.hpp"

#include <algorithm>

#include "console.hpp"
#include "render.hpp"

namespace batchmm::cli {
namespace {

constexpr std::size_t kBytesPerWrite = 64 << 10;

}  // namespace

bool TablePrinter::fits(const Record& record) const {
  return titles_.empty() || std::ranges::equal(titles_, record, {}, {}, &Field::name);
}

void TablePrinter::add(const Record& record) {
  if (form_ != Form::json && titles_.empty()) {
    for (const Field& field : record) titles_.push_back(field.name);
    pending_ += form_ == Form::csv ? render_csv_header(record) : render_columns_header(record);
  }
  switch (form_) {
    case Form::csv: pending_ += render_csv_row(record); break;
    case Form::json: pending_ += render_json(record); break;
    case Form::columns: pending_ += render_columns_row(record); break;
  }
  if (pending_.size() >= kBytesPerWrite) flush();
}

void TablePrinter::flush() {
  print(pending_);
  pending_.clear();
}

}  // namespace batchmm::cli
