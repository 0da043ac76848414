// Any description that is accepted must plan, draw and run products.
#include "chip_file.hpp"
#include "fuzzing.hpp"

using namespace batchmm;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Record chip;
  if (!fuzz::succeeds([&] { chip = cli::read_chip_file(fuzz::as_file(data, size)); })) return 0;
  const std::vector<std::pair<Dims, Dims>> shapes{
      {{3, 17, 40}, {40, 33}},   {{70, 4, 5}, {70, 5, 3}},     {{33, 256, 4096}, {33, 4096, 256}},
      {{64, 256}, {256, 90000}}, {{16, 100000}, {100000, 16}}, {{9, 30, 1}, {9, 1, 20}}};
  const auto& [a_shape, b_shape] = shapes[size % shapes.size()];
  const DType dtype = size / shapes.size() % 2 == 0 ? DType::f16 : DType::f32;
  fuzz::succeeds([&] {
    const Layout a(dtype, a_shape);
    const Layout b(dtype, b_shape);
    const Layout c(dtype, product_shape(a.shape, b.shape));
    const Plan plan(a, b, c, {.chip = &chip});
    fuzz::require(!plan.explain().empty() && !plan.record().empty() && !plan.svg().empty());
    plan.run(fuzz::Buffer(a).view.data, fuzz::Buffer(b).view.data, fuzz::Buffer(c).view.data);
  });
  return 0;
}
