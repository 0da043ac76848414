#include "ascend/run/program.hpp"

#include "ascend/kernel_params.hpp"
#include "ascend/run/sweep.hpp"

namespace batchmm::ascend {
namespace {

KernelType kernel_type(DType dtype) {
  return dtype == DType::f16    ? KernelType::f16
         : dtype == DType::bf16 ? KernelType::bf16
                                : KernelType::f32;
}

Kernel kernel_for(const TilingKey& key) {
  if (key.compute == Compute::zero_fill) return Kernel::zeros;
  if (key.compute == Compute::split_k) return Kernel::slices;
  if (key.batch_mode == BatchMode::outer_product) return Kernel::outer_product;
  const bool direct = key.fixpipe == Fixpipe::to_memory;
  if (key.batch_mode == BatchMode::plain || key.batch_mode == BatchMode::broadcast)
    return direct ? Kernel::tiles : Kernel::tiles_through_ub;
  return direct ? Kernel::groups : Kernel::groups_through_ub;
}

// Gives `operand` dense strides along `axes`, and returns its elements.
std::int64_t make_dense(std::vector<SweepAxis>& axes, SweepOperand operand) {
  std::int64_t size = 1;
  for (std::size_t i = axes.size(); i-- > 0;) {
    axes[i].stride[operand] = size;
    size *= axes[i].extent;
  }
  return size;
}

class Builder {
 public:
  Builder(const Problem& problem, const Plan& plan)
      : problem_(as_stored(problem, plan.operation)), plan_(plan), op_(plan.operation) {}

  Program build() {
    const int a = op_.copies_a() ? dense_copy(kA) : tensor(kA);
    const int b = op_.b_form == Form::strided ? dense_copy(kB) : tensor(kB);
    const int bias = !op_.has_bias     ? Step::kNoBuffer
                     : is_dense(kBias) ? tensor(kBias)
                                       : dense_copy(kBias);
    const bool direct = !op_.vector_epilogue && op_.c_form == Form::dense;
    const int product =
        direct ? tensor(kC)
               : scratch("product", op_.batches * op_.m * op_.n, op_.output_element_bytes);
    add_operator(a, b, bias, product);
    if (op_.vector_epilogue) {
      add_epilogue(product);
    } else if (!direct) {
      std::vector<SweepAxis> axes = own_axes(kC, kTarget);
      make_dense(axes, kSource);
      add_copy("copy to C", dtype(kC), axes, product, tensor(kC));
    }
    return std::move(program_);
  }

 private:
  [[nodiscard]] DType dtype(Operand operand) const { return problem_.arithmetic.dtype[operand]; }

  int add_buffer(Buffer buffer) {
    program_.buffers.push_back(std::move(buffer));
    return static_cast<int>(program_.buffers.size()) - 1;
  }
  int tensor(Operand operand) {
    const Footprint& bytes = problem_.footprint[operand];
    if (bytes.empty()) return Step::kNoBuffer;
    return add_buffer({std::string(kOperandNames[operand]), operand, bytes.begin, bytes.end,
                       size_of(dtype(operand))});
  }
  int scratch(std::string name, std::int64_t elements, std::int64_t element_bytes) {
    return add_buffer({std::move(name), Buffer::kScratch, 0, elements * element_bytes,
                       static_cast<int>(element_bytes)});
  }

  // The operand's own extents, in the order in which the operator expects it to be stored.
  [[nodiscard]] std::vector<SweepAxis> own_axes(Operand operand, SweepOperand as) const {
    std::vector<SweepAxis> axes;
    const auto add = [&](std::int64_t extent, const Axis& axis) {
      axes.push_back({extent, {}});
      axes.back().stride[as] = axis.stride[operand];
    };
    for (const BatchLevel& level : problem_.batch) {
      add(operand == kA      ? level.a_extent
          : operand == kB    ? level.b_extent
          : operand == kBias ? level.bias_extent
                             : level.axis.extent,
          level.axis);
    }
    const Axis& rows = operand == kB ? problem_.k : problem_.m;
    const Axis& columns = operand == kA ? problem_.k : problem_.n;
    add(operand == kBias ? 1 : rows.extent, rows);
    add(columns.extent, columns);
    if ((operand == kA && op_.trans_a) || (operand == kB && op_.trans_b))
      std::swap(axes.back(), axes[axes.size() - 2]);
    return axes;
  }

  [[nodiscard]] bool is_dense(Operand operand) const {
    std::vector<SweepAxis> axes = own_axes(operand, kSource);
    make_dense(axes, kTarget);
    return std::ranges::all_of(axes, [](const SweepAxis& axis) {
      return axis.extent == 1 || axis.stride[kSource] == axis.stride[kTarget];
    });
  }

  int dense_copy(Operand operand) {
    std::vector<SweepAxis> axes = own_axes(operand, kSource);
    const int source = tensor(operand);
    const int copy = scratch(concat("dense ", kOperandNames[operand]), make_dense(axes, kTarget),
                             size_of(dtype(operand)));
    add_copy(concat("copy ", kOperandNames[operand], " dense"), dtype(operand), axes, source, copy);
    return copy;
  }

  [[nodiscard]] int blocks_for(const Sweep& sweep) const {
    return static_cast<int>(std::min(sweep.pieces(), plan_.chip.vector_cores));
  }

  void add_copy(std::string name, DType type, const std::vector<SweepAxis>& axes, int from,
                int to) {
    const Sweep sweep = make_sweep(
        axes, {kTarget, kSource},
        {plan_.chip.ub_bytes / kDoubleBuffer / size_of(type), kBlockBytes / size_of(type)},
        plan_.chip);
    program_.steps.push_back({std::move(name),
                              Kernel::copy,
                              kernel_type(type),
                              kernel_type(type),
                              blocks_for(sweep),
                              {from, to},
                              sweep});
  }

  void add_operator(int a, int b, int bias, int product) {
    Step step{std::string(name(plan_.choice.strategy)),
              kernel_for(plan_.tiling.key),
              kernel_type(dtype(kA)),
              kernel_type(op_.vector_epilogue ? DType::f32 : dtype(kC)),
              static_cast<int>(plan_.tiling.cores),
              {a, b, bias, product},
              {}};
    if (step.kernel == Kernel::zeros) {
      step.buffers = {product};
      step.params = zero_params(plan_);
    } else if (step.kernel == Kernel::outer_product) {
      step.buffers = {a, b, product};
      step.params = outer_product_params(plan_);
    } else {
      const CubeParams params = cube_params(plan_);
      if (step.kernel == Kernel::slices)
        step.buffers.push_back(scratch("workspace", step.blocks * params.partial_size, kSumBytes));
      step.params = params;
    }
    program_.steps.push_back(std::move(step));
  }

  void add_epilogue(int product) {
    const Arithmetic& arithmetic = problem_.arithmetic;
    const auto swept = [](const Axis& axis) {
      return SweepAxis{axis.extent, {axis.stride[kC], 0, axis.stride[kAddend], axis.stride[kBias]}};
    };
    std::vector<SweepAxis> axes;
    for (const BatchLevel& level : problem_.batch) axes.push_back(swept(level.axis));
    axes.push_back(swept(problem_.m));
    axes.push_back(swept(problem_.n));
    make_dense(axes, kSource);

    EpilogueParams params{};
    std::vector<SweepAxis> kept;
    for (int i = 0; i < std::ssize(axes); ++i) {
      if (i < problem_.batch.size() && problem_.batch[i].summed) {
        params.summed.axis[params.summed.count++] = axes[i];
      } else {
        kept.push_back(axes[i]);
      }
    }
    std::vector used{kTarget, kSource};
    const auto term = [&](bool present, Operand operand, SweepOperand as) {
      if (!present) return TermType::none;
      used.push_back(as);
      return dtype(operand) == DType::f32 ? TermType::f32 : TermType::as_inputs;
    };
    params.addend = term(arithmetic.has_addend, kAddend, kSweptAddend);
    params.bias = term(arithmetic.has_bias, kBias, kSweptBias);
    params.alpha = static_cast<float>(arithmetic.alpha);
    params.beta = static_cast<float>(arithmetic.beta);
    params.sweep = make_sweep(
        kept, used, {summer_unit_bytes(plan_.chip.ub_bytes) / kSumBytes, kCube}, plan_.chip);
    program_.steps.push_back({"epilogue",
                              Kernel::epilogue,
                              kernel_type(dtype(kA)),
                              kernel_type(dtype(kC)),
                              blocks_for(params.sweep),
                              {product, tensor(kAddend), tensor(kBias), tensor(kC)},
                              params});
  }

  const Problem problem_;
  const Plan& plan_;
  const Operation& op_;
  Program program_;
};

}  // namespace

Problem as_stored(Problem problem, const Operation& op) {
  if (!op.options.b_nz) return problem;
  const std::int64_t matrix = op.trans_b ? nz_elements(op.n, op.k, op.element_bytes)
                                         : nz_elements(op.k, op.n, op.element_bytes);
  problem.footprint[kB] = {0, op.b_batches * matrix * op.element_bytes};
  return problem;
}

std::vector<std::string> step_names(const Problem& problem, const Plan& plan) {
  std::vector<std::string> names;
  for (Step& step : make_program(problem, plan).steps) names.push_back(std::move(step.name));
  return names;
}

Program make_program(const Problem& problem, const Plan& plan) {
  return Builder(problem, plan).build();
}

}  // namespace batchmm::ascend
