#include "job.hpp"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "cases/reject.hpp"
#include "cases/text.hpp"
#include "console.hpp"

namespace batchmm::cli {
namespace {

using cases::about;
using cases::reject;

void open(Source& source, const std::string& path) {
  source.label += fmt::format(" ({})", path);
  about(source.label, [&] { source.file.emplace(path); });
}

/// The logical shape of A or B, which `text` gives directly or by naming a file.
Dims open_matrices(Source& source, const std::string& text, bool transposed) {
  if (cases::looks_like_shape(text)) {
    return about(source.label, [&] { return cases::parse_shape(text); });
  }
  if (!text.ends_with(".npy") && access(text.c_str(), F_OK) != 0 && errno == ENOENT) {
    reject("{}: {} is neither a file nor a shape such as 32x128x64", source.label,
           cases::excerpt(text));
  }
  open(source, text);
  Dims shape = source.file->header().shape;
  if (transposed && shape.size() >= 2) std::swap(shape.from_end(2), shape.from_end(1));
  return shape;
}

[[noreturn]] void reject_mixed_types(const Source& source, std::string_view other, DType dtype) {
  reject("{} is {} but {} is {}; give --dtype to convert them", source.label,
         name(source.file->header().dtype), other, name(dtype));
}

DType input_dtype(const Sources& sources, const Arguments& arguments) {
  const Source& first = sources.a.file ? sources.a : sources.b;
  if (arguments.dtype_given || !first.file) return arguments.defaults.dtype;
  const DType dtype = first.file->header().dtype;
  if (sources.b.file && sources.b.file->header().dtype != dtype) {
    reject_mixed_types(sources.a, sources.b.label, sources.b.file->header().dtype);
  }
  return dtype;
}

Layout matrices_layout(const Source& source, DType dtype, bool transposed) {
  const Layout stored = source.file->header().layout(dtype);
  return transposed ? stored.transposed() : stored;
}

/// The addend and the bias have the inputs' type, or f32 beside 16-bit inputs.
Layout epilogue_layout(const Source& source, DType inputs, bool may_convert) {
  const NpyHeader& header = source.file->header();
  const DType accumulator = inputs == DType::f64 ? DType::f64 : DType::f32;
  if (header.dtype != inputs && header.dtype != accumulator && !may_convert) {
    reject_mixed_types(source, "A", inputs);
  }
  return about(source.label,
               [&] { return header.layout(header.dtype == inputs ? inputs : accumulator); });
}

/// B's copy in FRACTAL_NZ is dense, though a Fortran-order file is not. A single matrix in that
/// order is the exception: it is a dense transpose, and to_nz() keeps it so.
Layout planned_b(const Job& job) {
  const Layout& b = job.layouts.b;
  if (!job.problem.ascend.b_nz || !job.sources.b.file) return b;
  const bool single = b.size() == b.shape.from_end(2) * b.shape.from_end(1);
  return single && !job.problem.trans_b ? b : cases::layouts_of(job.problem).b;
}

}  // namespace

Job job_of(const Arguments& arguments) {
  cases::Case problem = arguments.defaults;
  Sources sources;
  problem.a = open_matrices(sources.a, arguments.a, problem.trans_a);
  problem.b = open_matrices(sources.b, arguments.b, problem.trans_b);
  problem.dtype = input_dtype(sources, arguments);
  if (problem.beta != 0 && !arguments.addend_file && (sources.a.file || sources.b.file)) {
    reject("--beta scales an addend, so with .npy operands it needs --addend FILE.npy");
  }
  if (problem.interleaved && (sources.a.file || sources.b.file)) {
    reject("--interleaved lays out shapes; a .npy file has its own layout");
  }

  cases::Layouts layouts = cases::layouts_of(problem);
  if (sources.a.file) layouts.a = matrices_layout(sources.a, problem.dtype, problem.trans_a);
  if (sources.b.file) layouts.b = matrices_layout(sources.b, problem.dtype, problem.trans_b);
  if (arguments.addend_file) {
    open(sources.addend, *arguments.addend_file);
    layouts.addend = epilogue_layout(sources.addend, problem.dtype, arguments.dtype_given);
  }
  if (arguments.bias_file) {
    open(sources.bias, *arguments.bias_file);
    layouts.bias = epilogue_layout(sources.bias, problem.dtype, arguments.dtype_given);
  }
  return {problem, layouts, std::move(sources)};
}

Job job_of(const cases::Case& problem) { return {problem, cases::layouts_of(problem), {}}; }

Plan plan_of(const Job& job, const Target& target) {
  Options options = cases::options_of(job.problem, job.layouts);
  target.apply(options, job.problem.chip);
  return {job.layouts.a, planned_b(job), job.layouts.c, options};
}

Planned::Planned(const Job& job, const Target& target, bool tune) : given(plan_of(job, target)) {
  if (!tune) return;
  const Progress progress("searching for a better plan...");
  tuning = given.tune();
}

}  // namespace batchmm::cli
