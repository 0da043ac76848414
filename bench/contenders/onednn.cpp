// oneDNN's matmul primitive, made beforehand for the operands' own strides.
#include <fmt/core.h>
#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>

#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "contenders/batch.hpp"
#include "contenders/contender.hpp"

namespace batchmm::bench {
namespace {

dnnl::memory::data_type type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return dnnl::memory::data_type::f32;
    case DType::f64: return dnnl::memory::data_type::f64;
    case DType::bf16: return dnnl::memory::data_type::bf16;
    default: return dnnl::memory::data_type::f16;
  }
}

/// The last `rank` axes, with extents of 1 in front if there are fewer.
dnnl::memory::desc describe(const Layout& layout, int rank) {
  dnnl::memory::dims shape(rank, 1);
  dnnl::memory::dims strides(rank, layout.size());
  for (int axis = 1; axis <= std::min(rank, layout.shape.size()); ++axis) {
    shape[rank - axis] = layout.shape.from_end(axis);
    strides[rank - axis] = layout.strides.from_end(axis);
  }
  return {shape, type_of(layout.dtype), strides};
}

/// A primitive with all that one thread needs to call it.
class Primitive {
 public:
  /// For the last `rank` axes. Empty if oneDNN has only its reference code, which is for testing.
  static std::optional<Primitive> make(Operands& operands, int rank) {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    if (rank > DNNL_MAX_NDIMS) return std::nullopt;
    // The library's own scratch memory may not be used by several threads at once.
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    const dnnl::matmul::primitive_desc description(
        engine, describe(operands.a.layout(), rank), describe(operands.b.layout(), rank),
        describe(operands.c.layout(), rank), attributes, /*allow_empty=*/true);
    if (!description || std::string_view(description.impl_info_str()).starts_with("ref")) {
      return std::nullopt;
    }
    return Primitive(engine, description, operands);
  }

  void point_at(const Matrices& matrices) const {
    a_.set_data_handle(matrices.a);
    b_.set_data_handle(matrices.b);
    c_.set_data_handle(matrices.c);
  }

  void run() {
    matmul_.execute(stream_, arguments_);
    stream_.wait();
  }

  [[nodiscard]] const std::string& implementation() const { return implementation_; }

 private:
  Primitive(const dnnl::engine& engine, const dnnl::matmul::primitive_desc& description,
            Operands& operands)
      : implementation_(description.impl_info_str()),
        matmul_(description),
        stream_(engine),
        a_(description.src_desc(), engine, operands.a.data()),
        b_(description.weights_desc(), engine, operands.b.data()),
        c_(description.dst_desc(), engine, operands.c.data()),
        arguments_{{DNNL_ARG_SRC, a_},
                   {DNNL_ARG_WEIGHTS, b_},
                   {DNNL_ARG_DST, c_},
                   {DNNL_ARG_SCRATCHPAD, {description.scratchpad_desc(), engine}}} {}

  std::string implementation_;
  dnnl::matmul matmul_;
  dnnl::stream stream_;
  dnnl::memory a_;
  dnnl::memory b_;
  dnnl::memory c_;
  std::unordered_map<int, dnnl::memory> arguments_;
};

std::optional<Way> whole_batch(Operands& operands) {
  auto primitive = Primitive::make(operands, operands.c.layout().shape.size());
  if (!primitive) return std::nullopt;
  return Way{"batched " + primitive->implementation(), [primitive]() mutable { primitive->run(); }};
}

std::optional<Way> spread_batch(Operands& operands) {
  const Batch batch(operands);
  if (batch.size() == 1) return std::nullopt;
  const auto primitives =
      std::make_shared<std::vector<std::optional<Primitive>>>(omp_get_max_threads());
#pragma omp parallel
  {
    // A primitive chooses its blocks for the thread count in force when it is made.
    omp_set_num_threads(1);
    (*primitives)[omp_get_thread_num()] = Primitive::make(operands, 2);
  }
  if (!primitives->front()) return std::nullopt;
  const auto multiply = [primitives](const Matrices& matrices) {
    Primitive& primitive = *(*primitives)[omp_get_thread_num()];
    primitive.point_at(matrices);
    primitive.run();
  };
  return Way{"spread " + primitives->front()->implementation(), [=] { batch.spread(multiply); }};
}

}  // namespace

std::string contender_version() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("{}.{}.{} ({})", version.major, version.minor, version.patch,
                     dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa()));
}

std::vector<Way> contender_ways(Operands& operands, std::string_view /*variant*/) {
  operands.require_row_major_product();
  std::vector<Way> ways;
  for (const auto make : {whole_batch, spread_batch}) {
    if (const auto way = make(operands)) ways.push_back(*way);
  }
  return ways;
}

}  // namespace batchmm::bench
