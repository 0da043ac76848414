#include "fuzzing.hpp"

using namespace batchmm;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Numbers come from the end of the input, and the equation from its start.
  FuzzedDataProvider input(data, size);
  std::array<Dims, 2> shapes;
  for (Dims& shape : shapes) {
    const int rank = input.ConsumeIntegralInRange(0, 40);
    while (shape.size() < (rank > kMaxRank ? kMaxRank : rank % 8))
      shape.push_back(fuzz::draw_number(input, 3));
  }
  const std::string equation = input.ConsumeRemainingBytesAsString();
  fuzz::succeeds([&] {
    const Layout c(DType::f32, einsum_shape(equation, shapes[0], shapes[1]));
    const Layout a(DType::f32, shapes[0]);
    const Layout b(DType::f32, shapes[1]);
    static_cast<void>(einsum_plan(equation, a, b, c));
    einsum(equation, fuzz::Buffer(a).view, fuzz::Buffer(b).view, fuzz::Buffer(c).view);
  });
  return 0;
}
