#include "target.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cases/reject.hpp"
#include "cases/text.hpp"
#include "chip_file.hpp"

namespace batchmm::cli {

Target::Target(const std::string& name_or_path, int threads)
    : name_(cases::normalized(name_or_path)), threads_(threads) {
  if (is_built_in(name_)) return;
  if (!name_.ends_with(".json") && access(name_or_path.c_str(), F_OK) != 0) {
    cases::reject("--target: {} is neither a chip's .json file nor one of {}",
                  cases::excerpt(name_or_path), fmt::join(built_in_, ", "));
  }
  cases::about(name_or_path, [&] {
    description_ = read_chip_file(name_or_path);
    require_valid();
  });
  const std::string file = std::filesystem::path(name_or_path).filename();
  auto field = std::ranges::find(*description_, "name", &Field::name);
  if (field == description_->end()) field = description_->insert(field, {"name", file});
  auto& name = std::get<std::string>(field->value);
  // Results under the name of the chip that was edited would read back as that one's.
  if (is_built_in(cases::normalized(name))) name = file;
  name_ = cases::normalized(name);
}

void Target::apply(Options& options, const std::string& chip) const {
  options.threads = threads_;
  // A table of results names the described chip, and may be planned for it again.
  if (description_ && (chip.empty() || chip == name_)) {
    options.chip = &*description_;
  } else {
    options.target = chip.empty() ? name_ : chip;
  }
}

bool Target::is_built_in(const std::string& name) const {
  return std::ranges::find(built_in_, name) != built_in_.end();
}

/// The library validates a description when it plans. A bad one is one fault, not a fault of every
/// row of a table.
void Target::require_valid() const {
  const Layout smallest(DType::f16, {1, 1});
  try {
    const Plan probe(smallest, smallest, smallest, {.chip = &*description_});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
  }
}

}  // namespace batchmm::cli
