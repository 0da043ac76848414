// Launches that go before or after a product's own, each described as a product itself.
#pragma once

#include "cuda/tiling.hpp"

namespace batchmm::cuda {

struct Pass {
  Canonical product;
  Tiling tiling;
};

/// The length of tiles that cover `extent` evenly, with at most `most` each. If there are several,
/// it is a multiple of 16 where `most` is, which keeps every tile as aligned as the first.
std::int64_t even_tile(std::int64_t extent, std::int64_t most);

/// For the elementwise kernel.
Tiling elementwise_tiling(const Canonical& product, Source source, const Gpu& gpu);

/// The same product without its epilogue, written unrounded to a dense C.
Canonical to_sums(Canonical product);
/// Reads `splits` results of to_sums() from A, adds them, and applies the product's epilogue.
Pass finishing(const Canonical& product, std::int64_t splits, const Gpu& gpu);

/// Copies the product's one term of the epilogue to C.
Pass filling(Canonical product, const Gpu& gpu);

/// Copies A or B, given as the addend, to a C whose lines are aligned and contiguous, and gives
/// `product` the strides of that copy. Broadcast batch axes stay so. `bytes` receives its size.
Pass gathering(Canonical& product, Operand operand, const Gpu& gpu, std::int64_t& bytes);

}  // namespace batchmm::cuda
