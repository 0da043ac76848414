#include "cases/table.hpp"

#include "cases/text.hpp"

namespace batchmm::cases {
namespace {

DType parse_any_case_dtype(std::string_view cell) { return parse_dtype(normalized(cell)); }

std::vector<DType> parse_dtypes(std::string_view cell) {
  std::vector<DType> dtypes;
  for (const std::string& word : words_of(cell)) dtypes.push_back(parse_dtype(word));
  return dtypes;
}

class CaseParser {
 public:
  explicit CaseParser(const Header& header) : header_(header) {}

  [[nodiscard]] std::vector<Case> parse(const CsvRow& row, Case problem) const {
    const auto text = [](std::string_view cell) { return cell; };
    const auto number = [&](std::string_view cell) { return header_.parse_number(cell); };

    header_.require_fit(row);
    if (!a_.read(row, problem.a, parse_shape)) reject("column a: the shape is missing");
    if (!b_.read(row, problem.b, parse_shape)) reject("column b: the shape is missing");
    family_.read(row, problem.family, text);
    name_.read(row, problem.name, text);
    trans_a_.read(row, problem.trans_a, parse_flag);
    trans_b_.read(row, problem.trans_b, parse_flag);
    interleaved_.read(row, problem.interleaved, parse_flag);
    bias_.read(row, problem.bias, parse_flag);
    sum_batch_.read(row, problem.sum_batch, parse_flag);
    alpha_.read(row, problem.alpha, number);
    beta_.read(row, problem.beta, number);
    out_dtype_.read(row, problem.out_dtype, parse_any_case_dtype);
    force_.read(row, problem.strategy,
                [](std::string_view cell) { return parse_strategy(normalized(cell)); });
    chip_.read(row, problem.chip, [](std::string_view cell) { return normalized(unmarked(cell)); });
    hf32_.read(row, problem.ascend.hf32, parse_flag);
    tf32_.read(row, problem.tf32, parse_flag);
    b_nz_.read(row, problem.ascend.b_nz, parse_flag);
    first_launch_.read(row, problem.ascend.first_launch, parse_flag);
    set_.read(row, problem.tiling, parse_settings);
    std::vector<DType> dtypes{problem.dtype};
    dtype_.read(row, dtypes, parse_dtypes);

    std::vector<Case> cases;
    for (const DType dtype : dtypes) {
      problem.dtype = dtype;
      cases.push_back(problem);
    }
    return cases;
  }

 private:
  const Header& header_;
  const Column a_ = header_.column({"a"});
  const Column b_ = header_.column({"b"});
  const Column family_ = header_.column({"family"});
  const Column name_ = header_.column({"name"});
  const Column trans_a_ = header_.column({"trans_a"});
  const Column trans_b_ = header_.column({"trans_b"});
  const Column interleaved_ = header_.column({"interleaved"});
  const Column bias_ = header_.column({"bias"});
  const Column sum_batch_ = header_.column({"sum_batch"});
  const Column alpha_ = header_.column({"alpha"});
  const Column beta_ = header_.column({"beta"});
  const Column dtype_ = header_.column({"dtype", "dtypes"});
  const Column out_dtype_ = header_.column({"out_dtype"});
  // Not "strategy": in a table of results, that is the answer.
  const Column force_ = header_.column({"force"});
  const Column chip_ = header_.column({"chip"});
  const Column hf32_ = header_.column({"hf32"});
  const Column tf32_ = header_.column({"tf32"});
  const Column b_nz_ = header_.column({"b_nz"});
  const Column first_launch_ = header_.column({"first_launch"});
  const Column set_ = header_.column({"set"});
};

}  // namespace

bool names_shapes(const Header& header) {
  return header.column({"a"}).exists() && header.column({"b"}).exists();
}

void for_each_row(Sheet sheet, const Case& defaults, const RowVisitor& visit) {
  const CaseParser parser(sheet.header);
  for (CsvRow cells; sheet.next(cells);) {
    Row row{cells.line, {}, ""};
    try {
      row.cases = parser.parse(cells, defaults);
    } catch (const Error& error) {
      row.error = error.what();
    }
    visit(row, cells);
  }
}

}  // namespace batchmm::cases
