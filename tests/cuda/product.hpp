// A product with its operands on both sides: the host's for the reference, and the GPU's.
#pragma once

#include <functional>
#include <optional>

#include "cuda/plan.hpp"
#include "harness.hpp"
#include "support/tensor.hpp"

namespace batchmm::test {

using Stream = std::shared_ptr<std::remove_pointer_t<cudaStream_t>>;
/// It is not ordered with the default stream, so work that strays there is not waited for.
Stream new_stream();

std::shared_ptr<char> gpu_memory(std::size_t bytes);
void copy(void* to, const void* from, std::size_t bytes, const Stream& stream);

/// A tensor and its copy, which ends where its allocation does.
class Mirrored {
 public:
  /// The copy starts `shift` elements after an aligned address.
  Mirrored(const Layout& layout, std::int64_t shift);

  void upload(const Stream& stream) const;
  void download(const Stream& stream) const;
  [[nodiscard]] View on_gpu() const;

  Tensor host;

 private:
  std::shared_ptr<char> memory_;
  char* first_;
};

struct Shapes {
  Layout a, b, c;
  std::optional<Layout> addend = std::nullopt, bias = std::nullopt;
  Options options = {};
  std::int64_t shift = 0;
};
/// All dense.
Shapes shapes_of(DType dtype, const Dims& a, const Dims& b);

class Product {
 public:
  /// Fills the inputs with small whole numbers, whose sums are exact in any order.
  Product(const Shapes& shapes, Random& random);

  /// Empty if the strategy cannot do it. Fewer multiprocessors give each block more items.
  [[nodiscard]] std::optional<cuda::Plan> plan(std::optional<Strategy> strategy,
                                               std::int64_t multiprocessors = 2) const;
  /// One for each strategy that can do it.
  [[nodiscard]] std::vector<cuda::Plan> forced_plans() const;
  /// Those for the public API, on the GPU's copies.
  [[nodiscard]] Options gpu_options(std::optional<Strategy> strategy = std::nullopt) const;

  /// Uploads the inputs and a C of NaNs, calls `multiply`, and downloads C.
  void run(const std::function<void()>& multiply);
  void run(const cuda::Plan& plan);
  /// Runs each strategy that can do it, and calls `check`. Returns them.
  std::vector<Strategy> for_each_strategy(const std::function<void(const cuda::Plan&)>& check);

  /// C must be the reference's, with its gaps untouched. The reference is computed once.
  void require_exact(const std::string& context);
  void require_exact(const cuda::Plan& plan);
  std::vector<Strategy> require_all_strategies_exact();

  Stream stream = new_stream();
  Mirrored a, b, c;
  std::optional<Mirrored> addend, bias;
  Options options;  ///< On the host's tensors.

 private:
  std::optional<Tensor> expected_;
};

}  // namespace batchmm::test
