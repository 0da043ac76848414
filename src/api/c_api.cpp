// The C API, on top of the C++ one.
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <vector>

#include "batchmm/batchmm.h"
#include "batchmm/batchmm.hpp"
#include "problem/fail.hpp"

namespace batchmm {

// A report in the form that C reads.
struct CReport {
  CReport(std::string explained, Record made)
      : text(std::move(explained)), record(std::move(made)) {
    for (const auto& [name, value] : record) {
      if (const auto* words = std::get_if<std::string>(&value))
        fields.push_back({name.c_str(), words->c_str(), 0});
      if (const auto* real = std::get_if<double>(&value))
        fields.push_back({name.c_str(), nullptr, *real});
      if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        fields.push_back({name.c_str(), nullptr, static_cast<double>(*integer)});
      }
    }
    fields.push_back({});
  }

  std::string text;
  Record record;
  std::vector<batchmm_field> fields;  ///< Points into `record`.
};

}  // namespace batchmm

struct batchmm_packed {
  batchmm::Packed b;
};

struct batchmm_plan {
  explicit batchmm_plan(batchmm::Plan made) : plan(std::move(made)) {}

  batchmm::Plan plan;
  // Each is made by the first call that asks for it.
  mutable std::mutex mutex;
  mutable std::optional<batchmm::CReport> report, profile;
};

namespace batchmm {
namespace {

static_assert(BATCHMM_F32 == static_cast<int>(DType::f32) &&
              BATCHMM_F64 == static_cast<int>(DType::f64) &&
              BATCHMM_BF16 == static_cast<int>(DType::bf16) &&
              BATCHMM_F16 == static_cast<int>(DType::f16) &&
              BATCHMM_I8 == static_cast<int>(DType::i8) &&
              BATCHMM_I64 == static_cast<int>(DType::i64));
static_assert(BATCHMM_INVALID_ARGUMENT == static_cast<int>(ErrorCode::invalid_argument) &&
              BATCHMM_UNSUPPORTED == static_cast<int>(ErrorCode::unsupported) &&
              BATCHMM_OUT_OF_MEMORY == static_cast<int>(ErrorCode::out_of_memory) &&
              BATCHMM_KERNEL_FAULT == static_cast<int>(ErrorCode::kernel_fault));

// A fixed buffer, so that reporting a lack of memory needs none. It holds any two shapes.
thread_local char last_error[2048] = "";

template <class Function>
batchmm_status guarded(const Function& function) noexcept {
  const auto report = [](ErrorCode code, std::string_view message) {
    last_error[message.copy(last_error, sizeof last_error - 1)] = '\0';
    return static_cast<batchmm_status>(code);
  };
  try {
    function();
    return BATCHMM_OK;
  } catch (const Error& error) {
    return report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorCode::out_of_memory, "out of memory");
  } catch (const std::exception& error) {
    return report(ErrorCode::unsupported, error.what());
  }
}

View to_view(const batchmm_tensor* tensor, const char* operand) {
  if (tensor == nullptr) fail(operand, " is null");
  const auto [data, dtype, rank, shape, strides, stored_transposed] = *tensor;
  if (dtype < BATCHMM_F32 || dtype > BATCHMM_I64) fail(operand, " has the unknown dtype ", dtype);
  if (rank < 0 || rank > kMaxRank) fail(operand, " has rank ", rank, ", not 0 to ", kMaxRank);
  if (rank > 0 && shape == nullptr) fail(operand, "'s shape is null");
  if (stored_transposed != 0 && rank < 2)
    fail(operand, " has rank ", rank, ", so it has no transpose");

  Layout layout(static_cast<DType>(dtype), Dims(std::span(shape, rank)));
  if (strides != nullptr) {
    layout.strides = Dims(std::span(strides, rank));
    layout.stored_transposed = stored_transposed != 0;
  } else if (stored_transposed != 0) {
    layout = Layout::column_major(layout.dtype, layout.shape);
  }
  return {const_cast<void*>(data), layout};
}

Record to_record(const batchmm_field* fields) {
  Record record;
  for (const batchmm_field* field = fields; field && field->name; ++field) {
    record.push_back(field->text ? Field{field->name, field->text}
                                 : Field{field->name, field->number});
  }
  return record;
}

View to_operand(const batchmm_tensor* b) { return to_view(b, "B"); }

const Packed& to_operand(const batchmm_packed* b) {
  if (b == nullptr) fail("B is null");
  return b->b;
}

const char* checked_equation(const char* equation) {
  if (equation == nullptr) fail("the equation is null");
  return equation;
}

const CReport* report_of(const batchmm_plan* plan) {
  if (plan == nullptr) return nullptr;
  const std::scoped_lock lock(plan->mutex);
  if (!plan->report)
    guarded([&] { plan->report.emplace(plan->plan.explain(), plan->plan.record()); });
  return plan->report ? &*plan->report : nullptr;
}

// Calls `function` with the arguments as the C++ API takes them.
template <class B, class Function>
batchmm_status with_arguments(const batchmm_tensor* a, const B* b, const batchmm_tensor* c,
                              const batchmm_options* given, const Function& function) {
  return guarded([&] {
    Options options;
    Record chip;
    Record tiling;
    if (given != nullptr) {
      options.alpha = given->alpha;
      options.beta = given->beta;
      if (given->addend) options.addend = to_view(given->addend, "addend");
      if (given->bias) options.bias = to_view(given->bias, "bias");
      options.sum_batch = given->sum_batch != 0;
      options.threads = given->threads;
      if (given->strategy) options.strategy = parse_strategy(given->strategy);
      if (given->target) options.target = given->target;
      chip = to_record(given->chip);
      if (given->chip) options.chip = &chip;
      tiling = to_record(given->tiling);
      options.tiling = &tiling;
      const auto [hf32, b_nz, determinism, legacy_api, shift, l2_bypass, first_launch, on_card] =
          given->ascend;
      options.ascend = {hf32 != 0, b_nz != 0,      determinism,       legacy_api != 0,
                        shift,     l2_bypass != 0, first_launch != 0, on_card != 0};
      const auto [stream, device, tf32, host_memory] = given->cuda;
      options.cuda = {stream, device, tf32 != 0, host_memory != 0};
    }
    const View a_view = to_view(a, "A");
    const auto& b_view = to_operand(b);
    function(a_view, b_view, to_view(c, "C"), options);
  });
}

}  // namespace
}  // namespace batchmm

using namespace batchmm;

batchmm_options batchmm_default_options() {
  batchmm_options options{};
  options.alpha = Options().alpha;
  options.beta = Options().beta;
  options.cuda.device = CudaOptions().device;
  return options;
}

batchmm_status batchmm_matmul(const batchmm_tensor* a, const batchmm_tensor* b,
                              const batchmm_tensor* c, const batchmm_options* options) {
  return with_arguments(a, b, c, options, [](const auto&... arguments) { matmul(arguments...); });
}

batchmm_status batchmm_einsum(const char* equation, const batchmm_tensor* a,
                              const batchmm_tensor* b, const batchmm_tensor* c,
                              const batchmm_options* options) {
  return with_arguments(a, b, c, options, [&](const auto&... arguments) {
    einsum(checked_equation(equation), arguments...);
  });
}

batchmm_status batchmm_einsum_shape(const char* equation, const batchmm_tensor* a,
                                    const batchmm_tensor* b, int* rank, int64_t* shape) {
  return guarded([&] {
    if (rank == nullptr || shape == nullptr) fail(rank ? "shape" : "rank", " is null");
    const Dims found =
        einsum_shape(checked_equation(equation), to_view(a, "A").shape, to_view(b, "B").shape);
    *rank = found.size();
    std::ranges::copy(found, shape);
  });
}

batchmm_status batchmm_pack(const batchmm_tensor* b, batchmm_packed** packed) {
  return guarded([&] {
    if (packed == nullptr) fail("packed is null");
    *packed = nullptr;
    *packed = new batchmm_packed{Packed(to_view(b, "B"))};
  });
}

batchmm_status batchmm_matmul_packed(const batchmm_tensor* a, const batchmm_packed* b,
                                     const batchmm_tensor* c, const batchmm_options* options) {
  return with_arguments(a, b, c, options, [](const auto&... arguments) { matmul(arguments...); });
}

void batchmm_packed_destroy(batchmm_packed* packed) { delete packed; }

batchmm_status batchmm_plan_create(const batchmm_tensor* a, const batchmm_tensor* b,
                                   const batchmm_tensor* c, const batchmm_options* options,
                                   batchmm_plan** plan) {
  if (plan == nullptr) return guarded([] { fail("plan is null"); });
  *plan = nullptr;
  return with_arguments(a, b, c, options, [&](const auto&... arguments) {
    *plan = new batchmm_plan(Plan(arguments...));
  });
}

batchmm_status batchmm_plan_run(const batchmm_plan* plan, const void* a, const void* b, void* c,
                                const void* addend, const void* bias) {
  return guarded([&] {
    if (plan == nullptr) fail("plan is null");
    plan->plan.run(a, b, c, {addend, bias});
  });
}

batchmm_status batchmm_plan_run_on(const batchmm_plan* plan, void* stream, const void* a,
                                   const void* b, void* c, const void* addend, const void* bias) {
  return guarded([&] {
    if (plan == nullptr) fail("plan is null");
    plan->plan.run_on(stream, a, b, c, {addend, bias});
  });
}

// Names and the version are string literals, so they end in a zero.
const char* batchmm_plan_strategy(const batchmm_plan* plan) {
  return plan ? name(plan->plan.strategy()).data() : nullptr;
}

const char* batchmm_plan_explain(const batchmm_plan* plan) {
  const CReport* report = report_of(plan);
  return report ? report->text.c_str() : nullptr;
}

const batchmm_field* batchmm_plan_fields(const batchmm_plan* plan) {
  const CReport* report = report_of(plan);
  return report ? report->fields.data() : nullptr;
}

batchmm_status batchmm_plan_profile(const batchmm_plan* plan, const batchmm_field** fields,
                                    const char** text) {
  return guarded([&] {
    if (plan == nullptr) fail("plan is null");
    const std::scoped_lock lock(plan->mutex);
    if (!plan->profile) {
      const Profile profile = plan->plan.profile();
      plan->profile.emplace(profile.explain(), profile.record());
    }
    if (fields) *fields = plan->profile->fields.data();
    if (text) *text = plan->profile->text.c_str();
  });
}

batchmm_status batchmm_plan_tune(const batchmm_plan* plan, batchmm_plan** tuned) {
  return guarded([&] {
    if (tuned == nullptr) fail("tuned is null");
    *tuned = nullptr;
    if (plan == nullptr) fail("plan is null");
    const Tuning tuning = plan->plan.tune();
    Record record = tuning.best().record();
    record.insert(record.end(), tuning.record().begin(), tuning.record().end());
    auto made = std::make_unique<batchmm_plan>(tuning.best());
    made->report.emplace(tuning.best().explain() + tuning.explain(), record);
    *tuned = made.release();
  });
}

void batchmm_plan_destroy(batchmm_plan* plan) { delete plan; }

batchmm_status batchmm_nz_bytes(const batchmm_tensor* b, int64_t* bytes) {
  return guarded([&] {
    if (bytes == nullptr) fail("bytes is null");
    *bytes = nz_bytes(to_view(b, "B"));
  });
}

batchmm_status batchmm_to_nz(const batchmm_tensor* b, void* nz) {
  return guarded([&] { to_nz(to_view(b, "B"), nz); });
}

batchmm_status batchmm_from_nz(const void* nz, const batchmm_tensor* b) {
  return guarded([&] { from_nz(nz, to_view(b, "B")); });
}

batchmm_status batchmm_convert(const batchmm_tensor* from, const batchmm_tensor* to) {
  return guarded([&] { convert(to_view(from, "the source"), to_view(to, "the copy")); });
}

const char* batchmm_last_error() { return last_error; }

int batchmm_num_threads() { return num_threads(); }

batchmm_status batchmm_set_num_threads(int threads) {
  return guarded([=] { set_num_threads(threads); });
}

const char* batchmm_version() { return version().data(); }
