// What each strategy offers for a product that has something to sum.
#pragma once

#include "cuda/rules/context.hpp"

namespace batchmm::cuda {

Offer offer_merge_batch(const Context& context);

Offer offer_stream_k(const Context& context);
Offer offer_iter_batch_broadcast(const Context& context);
Offer offer_iter_batch(const Context& context);
Offer offer_full_load(const Context& context, Operand resident);

}  // namespace batchmm::cuda
