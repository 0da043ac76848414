// Every product, for operands that are ready: of one dtype, and readable in place. For any others
// it answers NotImplemented, and the package prepares them.
#include <nanobind/stl/string_view.h>

#include "batchmm/batchmm.hpp"
#include "bindings.hpp"

namespace batchmm::python {
namespace {

struct PackedArray {
  Packed packed;
  bool is_unsigned;
};

// Null if it is some other object.
const PackedArray* as_packed(nb::handle object) {
  if (!nb::isinstance<PackedArray>(object)) return nullptr;
  if (!nb::inst_ready(object)) throw nb::type_error("this Packed was never initialised");
  return nb::inst_ptr<PackedArray>(object);
}

// What a named form asks of its operands.
struct Form {
  std::string_view name;
  int rank;  // Of both A and B; 0 for numpy.matmul's rules.
  bool has_addend, sums_batch;
};

constexpr std::array<Form, 6> kForms{{{"matmul", 0, false, false},
                                      {"bmm", 3, false, false},
                                      {"baddbmm", 3, true, false},
                                      {"addbmm", 3, true, true},
                                      {"mm", 2, false, false},
                                      {"addmm", 2, true, false}}};

constexpr std::array kAllocators{new_numpy, new_tensor, new_cupy};  // By Maker.

// Below this many multiply-adds, handing the GIL over costs more than other threads could gain.
constexpr double kLeastWorkWithoutGil = 20'000;

double count(const Dims& shape) {
  double elements = 1;
  for (const std::int64_t extent : shape) elements *= static_cast<double>(extent);
  return elements;
}

std::string python_text(const Dims& shape) { return nb::repr(to_tuple(shape)).c_str(); }

void insert_axis(Layout& layout, int from_end) {
  for (Dims* dims : {&layout.shape, &layout.strides}) {
    dims->push_back(1);
    if (from_end == 2) std::swap(dims->from_end(1), dims->from_end(2));
  }
}

struct Arguments {
  nb::handle a, b, out;
  nb::handle term;  // The bias, or the addend.
  bool widens, dispatched, has_target;
};

class Call {
 public:
  Call(const Arguments& given, Options& options)
      : given_(given),
        options_(options),
        a_(from_python(given.a, given.dispatched)),
        b_(from_python(given.b, given.dispatched)),
        packed_(b_ ? nullptr : as_packed(given.b)) {}

  /// Null if the operands are not ready.
  nb::object multiply(const Form& form) {
    if (!inputs_ready()) return {};
    std::optional<Array> term;
    if (!given_.term.is_none()) {
      term = from_python(given_.term, given_.dispatched);
      if (!term || !goes_with_inputs(*term)) return {};
      (form.has_addend ? options_.addend : options_.bias) = term->view;
    }
    options_.sum_batch = form.sums_batch;
    try {
      return multiply_matrices(form);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      throw Error(error.code(), std::string(form.name) + " of shapes " +
                                    python_text(a_->view.shape) + " and " + python_text(b_shape()) +
                                    ": " + error.what());
    }
  }

  nb::object contract(std::string_view equation) {
    if (!inputs_ready() || packed_) return {};
    const Dims shape = einsum_shape(equation, a_->view.shape, b_->view.shape);
    const double most_work = count(a_->view.shape) * count(b_->view.shape);
    return write(shape, most_work,
                 [&](const View& c) { einsum(equation, a_->view, b_->view, c, options_); });
  }

 private:
  [[nodiscard]] Dims b_shape() const { return packed_ ? packed_->packed.shape() : b_->view.shape; }

  [[nodiscard]] bool inputs_ready() const {
    if (!a_ || (!b_ && !packed_)) return false;
    // PyTorch's own integer kernels are exact too, and faster.
    if (given_.dispatched ? is_integer(a_->view.dtype) : a_->is_tensor() && torch_is_watching())
      return false;
    if (!packed_) return b_->view.dtype == a_->view.dtype && b_->goes_with(*a_);
    return packed_->packed.dtype() == a_->view.dtype && packed_->is_unsigned == a_->is_unsigned &&
           a_->gpu < 0;
  }

  // PyTorch's own operators take no f32 beside 16-bit inputs.
  [[nodiscard]] bool may_widen() const {
    return (a_->view.dtype == DType::f16 || a_->view.dtype == DType::bf16) && !given_.dispatched;
  }
  [[nodiscard]] bool goes_with_inputs(const Array& other) const {
    return other.goes_with(*a_) &&
           (other.view.dtype == a_->view.dtype || (other.view.dtype == DType::f32 && may_widen()));
  }

  nb::object multiply_matrices(const Form& form) {
    ConstView a = a_->view;
    Layout b_layout = packed_ ? Layout(a.dtype, b_shape()) : Layout(b_->view);
    const auto refuse = [](const std::string& cause) {
      throw Error(ErrorCode::invalid_argument, cause);
    };
    if (form.rank > 0 && (a.shape.size() != form.rank || b_layout.shape.size() != form.rank))
      refuse("both need " + std::to_string(form.rank) + " axes");
    if (form.rank == 3 && a.shape[0] != b_layout.shape[0]) refuse("both need the same batch");
    if (a.shape.empty() || b_layout.shape.empty()) refuse("both need at least one axis");

    // A vector is a matrix for the product, and its axis is then left out of the result.
    const bool a_is_vector = a.shape.size() == 1;
    const bool b_is_vector = b_layout.shape.size() == 1;
    if (a_is_vector) insert_axis(a, 2);
    if (b_is_vector) insert_axis(b_layout, 1);
    Dims shape = product_shape(a.shape, b_layout.shape);
    const double work = count(shape) * static_cast<double>(a.shape.from_end(1) + 1);
    if (a_is_vector) shape.erase(shape.size() - 2);
    if (b_is_vector) shape.erase(shape.size() - 1);
    if (form.sums_batch) shape.erase(0);
    return write(shape, work, [&](View c) {
      if (b_is_vector) insert_axis(c, 1);
      if (a_is_vector) insert_axis(c, 2);
      packed_ ? matmul(a, packed_->packed, c, options_)
              : matmul(a, {b_->view.data, b_layout}, c, options_);
    });
  }

  void choose_memory() {
    options_.cuda.host_memory = a_->gpu < 0;
    if (a_->gpu < 0) return;
    if (given_.has_target && options_.target != "cuda") {
      throw Error(ErrorCode::unsupported, "the operands are on a GPU, so the target is cuda, not " +
                                              std::string(options_.target));
    }
    options_.target = "cuda";
    options_.cuda.device = a_->gpu;
    a_->is_tensor() ? use_torch_stream(options_.cuda, a_->view.dtype)
                    : use_cupy_stream(options_.cuda);
  }

  template <class Run>
  nb::object write(const Dims& shape, double work, const Run& run) {
    const bool is_new = given_.out.is_none();
    if (given_.widens && !may_widen() && a_->view.dtype != DType::f32) return {};
    nb::object result =
        is_new ? kAllocators.at(static_cast<int>(a_->maker))(given_.a, shape, given_.widens)
               : nb::borrow(given_.out);
    const std::optional<Array> c = from_python(result, given_.dispatched || is_new);
    if (!c || !goes_with_inputs(*c) || !c->is_writable || c->view.shape != shape ||
        (given_.widens && c->view.dtype != DType::f32))
      return {};
    if (!is_new && c->is_tensor() && !given_.dispatched) mark_written(result);
    choose_memory();
    if (work < kLeastWorkWithoutGil && options_.target == "cpu") {
      run(c->view);
    } else {
      if (given_.dispatched) options_.threads = std::min(torch_threads(), kMaxThreads);
      const nb::gil_scoped_release unlocked;
      run(c->view);
    }
    return is_new && c->maker == Maker::numpy ? numpy_result(std::move(result)) : result;
  }

  const Arguments& given_;
  Options& options_;
  const std::optional<Array> a_, b_;
  const PackedArray* packed_;
};

nb::object product(nb::handle form, nb::handle a, nb::handle b, nb::handle out, nb::handle term,
                   double alpha, double beta, bool widens, nb::handle target, nb::handle strategy,
                   bool dispatched) {
  const auto text = [](nb::handle value, const char* argument) {
    if (!nb::isinstance<nb::str>(value))
      throw nb::type_error((std::string(argument) + " must be a str").c_str());
    std::string_view utf8;
    if (!nb::try_cast(value, utf8))
      throw nb::value_error((std::string(argument) + " is not valid Unicode").c_str());
    return utf8;
  };
  Options options{.alpha = alpha, .beta = beta};
  if (!target.is_none()) options.target = text(target, "target");
  if (!strategy.is_none()) options.strategy = parse_strategy(text(strategy, "strategy"));
  const Arguments given{a, b, out, term, widens, dispatched, !target.is_none()};
  Call call(given, options);
  nb::object result = nb::isinstance<nb::str>(form) ? call.contract(text(form, "the equation"))
                                                    : call.multiply(kForms.at(nb::cast<int>(form)));
  return result ? result : nb::not_implemented();
}

Array ready(nb::handle object) {
  const std::optional<Array> array = from_python(object);
  if (!array) throw nb::type_error("the array cannot be read in place");
  if (array->gpu >= 0) throw nb::type_error("only an array in the CPU's memory can be packed");
  return *array;
}

}  // namespace

void bind_products(nb::module_& module) {
  using nb::arg;
  for (int form = 0; form < std::ssize(kForms); ++form)
    module.attr(nb::str(kForms[form].name.data()).attr("upper")()) = form;
  module.def("product", &product, arg(), arg().none(), arg().none(), arg().none(), arg().none(),
             arg(), arg(), arg(), arg().none(), arg().none(), arg());
  module.def("torch_is_watching", &torch_is_watching);
  module.def("is_ready", [](nb::handle object) { return from_python(object).has_value(); });

  nb::class_<PackedArray>(module, "Packed")
      .def("__init__",
           [](PackedArray* self, nb::handle b) {
             const Array array = ready(b);
             const nb::gil_scoped_release unlocked;
             new (self) PackedArray{Packed(array.view), array.is_unsigned};
           })
      .def_prop_ro(
          "shape", [](const PackedArray& self) { return to_tuple(self.packed.shape()); },
          "That of the operand.")
      .def_prop_ro(
          "nbytes", [](const PackedArray& self) { return self.packed.bytes(); },
          "The memory that it holds.")
      .def("_unpack_into",
           [](const PackedArray& self, nb::handle to) { self.packed.unpack(ready(to).view); });
}

}  // namespace batchmm::python
