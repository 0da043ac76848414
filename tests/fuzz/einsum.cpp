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
    const fuzz::Buffer a_data(a);
    const fuzz::Buffer b_data(b);
    // Each element of A may meet each of B, at up to a microsecond a time under the sanitizers.
    if (a.size() * b.size() <= 1 << 20)
      einsum(equation, a_data.view, b_data.view, fuzz::Buffer(c).view);
  });
  return 0;
}
