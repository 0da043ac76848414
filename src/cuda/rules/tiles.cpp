// The strategies of the tile kernel. Each says which items it would take; one search then tries the
// units, chunks and slices for them.
#include <algorithm>
#include <bit>

#include "cuda/passes.hpp"
#include "cuda/rules/costs.hpp"
#include "cuda/rules/offers.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

// This also keeps a step's pieces, and an item's runs, within what a Divider takes.
constexpr std::int64_t kMaxSlotBytes = 64 << 10;
constexpr std::int64_t kMaxItemElements = 16384;
constexpr std::int64_t kMaxItemSide = 2048;
constexpr std::int64_t kMaxSplitBytes = 64 << 20;

class Search {
 public:
  Search(const Context& context, const Reason& if_none_fits, bool splits_k = false)
      : context_(context), product_(context.product), splits_k_(splits_k), offer_{if_none_fits} {}

  /// Returns whether items of this size fit.
  bool try_items(std::int64_t matrices, std::int64_t rows, std::int64_t columns,
                 std::optional<Operand> resident) {
    if (std::max(rows, columns) > kMaxItemSide || matrices * rows * columns > kMaxItemElements)
      return false;
    Tiling tiling{.matrices = matrices, .rows = rows, .columns = columns, .resident = resident};
    bool fits = false;
    const auto try_kernel = [&](Kernel kernel, bool is_apt) {
      tiling.kernel = kernel;
      if (is_apt) fits |= try_chunks(tiling);
    };
    const std::int64_t size = element_bytes(product_, kB);
    try_kernel(Kernel::thread_4x4, size > 2 || std::min({rows, columns, product_.depth}) < 16);
    try_kernel(Kernel::thread_8x4, size == 4 && rows > 4);
    try_kernel(Kernel::warp_16x16, size == 2);
    try_kernel(Kernel::warp_32x32, size == 2 && std::max(rows, columns) > 16);
    return fits;
  }

  [[nodiscard]] const Offer& offer() const { return offer_; }

 private:
  // From the longest down, until two blocks have fitted a multiprocessor twice.
  bool try_chunks(Tiling tiling) {
    const UnitShape unit(tiling.kernel, product_);
    const std::int64_t k = product_.inner_k().extent;
    const std::int64_t spare = kThreads / unit.lanes /
                               (tiling.matrices * ceil_div(tiling.rows, unit.rows) *
                                ceil_div(tiling.columns, unit.columns));
    const std::int64_t streamed = tiling.matrices * element_bytes(product_, kB) *
                                  std::max(tiling.resident == kA ? 1 : tiling.rows,
                                           tiling.resident == kB ? 1 : tiling.columns);
    const std::uint64_t longest = std::clamp<std::int64_t>(
        std::min(kMaxSlotBytes / streamed, splits_k_ && product_.k.size() == 1 ? k - 1 : 2 * k - 1),
        16, 4096);
    bool fits = false;
    int shared = 0;
    for (auto most = static_cast<std::int64_t>(std::bit_floor(longest)); most >= 16 && shared < 2;
         most /= 2) {
      tiling.chunk = round_up(even_tile(k, most), unit.depth);
      // Between steps, sums have nowhere to wait but in registers.
      if (spare == 0 && (tiling.chunk < k || product_.k.size() > 1)) break;
      const std::int64_t slices = std::clamp<std::int64_t>(spare, 1, tiling.chunk / unit.depth);
      std::int64_t together = 0;
      for (tiling.slices = slices; tiling.slices * 4 >= slices; tiling.slices /= 4)
        together = std::max(together, try_tiling(tiling));
      fits |= together > 0;
      shared += together > 1 ? 1 : 0;
    }
    return fits;
  }

  // Returns how many such blocks fit a multiprocessor.
  std::int64_t try_tiling(Tiling tiling) {
    Geometry geometry(product_, tiling);
    const Gpu& gpu = context_.gpu;
    const std::int64_t together = geometry.blocks_together(gpu);
    if (together == 0 ||
        std::max(geometry.slots[kA].slot_bytes, geometry.slots[kB].slot_bytes) > kMaxSlotBytes) {
      return 0;
    }
    if (splits_k_) {
      const std::int64_t room =
          kMaxSplitBytes / size_of(sum_dtype(product_)) / output_elements(product_);
      tiling.splits =
          std::min({std::max<std::int64_t>(together * gpu.multiprocessors / geometry.items, 2),
                    geometry.steps, room});
      if (tiling.splits < 2) return 0;
      geometry.items *= tiling.splits;
    }
    offer_.consider(tiling, estimate(context_, tiling, geometry));
    return together;
  }

  const Context& context_;
  const Canonical& product_;
  bool splits_k_;
  Offer offer_;
};

Offer offer_whole_matrices(const Context& context, std::optional<Operand> resident) {
  const Canonical& product = context.product;
  const std::int64_t m = product.m.extent;
  const std::int64_t n = product.n.extent;
  const std::int64_t batch = product.inner_batch().extent;
  Search search(context, resident ? because("a C of {}x{} with K = {} does not fit one block", m, n,
                                            product.depth)
                                  : because("a C of {}x{} does not fit one block", m, n));
  for (std::int64_t matrices = 1; matrices < 2 * batch; matrices *= 2) {
    if (!search.try_items(std::min(matrices, batch), m, n, resident)) break;
  }
  return search.offer();
}

}  // namespace

Offer offer_stream_k(const Context& context) {
  const Canonical& product = context.product;
  constexpr std::int64_t kLeastDepth = 32;
  if (product.depth < kLeastDepth)
    return {because("K = {} is below {}", product.depth, kLeastDepth)};
  Search search(context,
                because("two sums for each of {} elements exceed the workspace of {} MiB",
                        output_elements(product), kMaxSplitBytes >> 20),
                true);
  const std::int64_t rows = even_tile(product.m.extent, 64);
  for (std::int64_t columns = 32; columns <= 256; columns *= 2) {
    search.try_items(1, rows, even_tile(product.n.extent, columns), std::nullopt);
    if (columns >= product.n.extent) break;
  }
  return search.offer();
}

Offer offer_iter_batch_broadcast(const Context& context) {
  const Axis& group = context.product.inner_batch();
  if (group.extent == 1 || (group.stride[kA] != 0 && group.stride[kB] != 0))
    return {because("no run of matrices shares its A or its B")};
  return offer_whole_matrices(context, group.stride[kB] == 0 ? kB : kA);
}

Offer offer_iter_batch(const Context& context) {
  return offer_whole_matrices(context, std::nullopt);
}

Offer offer_full_load(const Context& context, Operand resident) {
  const Canonical& product = context.product;
  const std::int64_t kept = product.free_axis(resident).extent;
  const std::int64_t streamed = product.free_axis(resident == kA ? kB : kA).extent;
  const Reason too_large =
      because(resident == kA ? "A's {}x{} does not fit shared memory, even in halves"
                             : "B's {}x{} does not fit shared memory, even in halves",
              resident == kA ? kept : product.depth, resident == kA ? product.depth : kept);
  if (kept * product.depth > 2 * context.gpu.shared_bytes / element_bytes(product, kB))
    return {too_large};
  Search search(context, too_large);
  // Halves leave room for a second block, at the price of streaming the other operand twice.
  for (const std::int64_t width : {kept, round_up(ceil_div(kept, 2), 16)}) {
    for (std::int64_t most = 16; most < 2 * std::max<std::int64_t>(streamed, 16); most *= 2) {
      const std::int64_t length = even_tile(streamed, most);
      if (!search.try_items(1, resident == kA ? width : length, resident == kA ? length : width,
                            resident))
        break;
    }
    if (kept < 64) break;
  }
  return search.offer();
}

}  // namespace batchmm::cuda
