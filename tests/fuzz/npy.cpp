#include "fuzzing.hpp"
#include "npy/reader.hpp"

using namespace batchmm;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    fuzz::succeeds([&] {
      cli::NpyReader reader(fuzz::as_file(data, size));
      reader.require_complete();
      cases::Tensor tensor(reader.header().layout(dtype));
      reader.read_into(tensor);
    });
  }
  return 0;
}
