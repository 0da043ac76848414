// Plans, profiles and tunings. The package gives them their Python form.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "batchmm/batchmm.hpp"
#include "bindings.hpp"

namespace batchmm::python {
namespace {

nb::dict to_dict(const Record& record) {
  nb::dict fields;
  for (const auto& [name, value] : record) fields[name.c_str()] = value;
  return fields;
}

Record to_record(const nb::dict& fields) {
  Record record;
  for (const auto& [name, given] : fields) {
    decltype(Field::value) value;
    const std::string text = nb::str(name).c_str();
    if (!nb::try_cast(given, value))
      throw nb::type_error(("field " + text + " must be a number or a str").c_str());
    record.push_back({text, value});
  }
  return record;
}

DType to_dtype(std::string_view text) {
  for (int index = 0; index <= static_cast<int>(DType::i64); ++index) {
    if (name(DType(index)) == text) return DType(index);
  }
  return parse_dtype(text);
}

// `strides` is empty for a dense tensor.
Layout make_layout(const std::string& dtype, const std::vector<std::int64_t>& shape,
                   const std::vector<std::int64_t>& strides, bool transposed) {
  Layout layout(to_dtype(dtype), Dims(shape));
  if (!strides.empty()) layout.strides = Dims(strides);
  if (!transposed) return layout;
  if (strides.empty()) return Layout::column_major(layout.dtype, layout.shape);
  layout.stored_transposed = true;
  return layout;
}

Plan make_plan(const Layout& a, const Layout& b, const std::string& out_dtype,
               const std::optional<Layout>& bias, const std::variant<std::string, nb::dict>& target,
               const std::optional<std::string>& strategy, const nb::dict& tiling, bool hf32,
               bool tf32, bool b_nz, bool first_launch) {
  const Record fields = to_record(tiling);
  Options options{.ascend = {.hf32 = hf32, .b_nz = b_nz, .first_launch = first_launch},
                  .tiling = &fields,
                  .cuda = {.tf32 = tf32}};
  Record chip;
  if (const auto* name = std::get_if<std::string>(&target)) {
    options.target = *name;
  } else {
    chip = to_record(std::get<nb::dict>(target));
    options.chip = &chip;
  }
  if (strategy) options.strategy = parse_strategy(*strategy);
  if (bias) options.bias = ConstView(nullptr, *bias);
  return {a, b, Layout(to_dtype(out_dtype), product_shape(a.shape, b.shape)), options};
}

}  // namespace

void bind_plans(nb::module_& module) {
  using nb::arg;
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Layout>(module, "Layout").def(nb::new_(&make_layout));
  nb::class_<Plan>(module, "Plan")
      .def(nb::new_(&make_plan), arg(), arg(), arg(), arg().none(), arg(), arg().none(), arg(),
           arg(), arg(), arg(), arg())
      .def("explain", &Plan::explain)
      .def("record", [](const Plan& plan) { return to_dict(plan.record()); })
      .def("svg", &Plan::svg)
      .def("profile", &Plan::profile, unlocked)
      .def("tune", &Plan::tune, unlocked);
  nb::class_<Profile>(module, "Profile")
      .def("explain", &Profile::explain)
      .def("record", [](const Profile& profile) { return to_dict(profile.record()); })
      .def(
          "svg", [](const Profile& profile) { return profile.svg(); }, unlocked)
      .def("trace", &Profile::trace, unlocked);
  nb::class_<Tuning>(module, "Tuning")
      .def("best", [](const Tuning& tuning) { return tuning.best(); })
      .def("explain", &Tuning::explain)
      .def("record", [](const Tuning& tuning) { return to_dict(tuning.record()); });
  module.def("info", [] { return to_dict(info()); });
}

}  // namespace batchmm::python
