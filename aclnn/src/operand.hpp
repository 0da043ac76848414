// A tensor's descriptor, checked for one call.
#pragma once

#include <memory>

#include "batchmm/view.hpp"
#include "data_type.hpp"
#include "descriptors.hpp"

namespace batchmm::aclnn {

/// Elements that a step reads or writes.
struct Place {
  Layout layout;
  std::shared_ptr<Tensor> tensor;  ///< Its address is read at each run. Null for the workspace.
  std::int64_t offset;             ///< In bytes.
};

struct Operand : Place {
  /// Refuses a dtype that is not allowed, a format that is neither plain nor FRACTAL_NZ, and a view
  /// that runs outside its storage.
  Operand(const aclTensor* handle, const char* name, DataTypes allowed);

  [[nodiscard]] const Dims& shape() const { return layout.shape; }
  [[nodiscard]] bool empty() const { return bytes == 0; }
  [[nodiscard]] bool is_nz() const { return format == ACL_FORMAT_FRACTAL_NZ; }

  void require_rank(int least, int most) const;
  void require_shape(const Dims& expected) const;
  void require_plain() const;

  const char* name;
  const DataType* type;
  int format;
  std::int64_t bytes = 0;  ///< From the tensor's address to the end of what the call touches.
};

/// A dense layout whose matrices are stored the same way round.
Layout dense_like(const Layout& layout, DType dtype);
/// Whether it is such a one already.
bool is_dense(const Layout& layout);

/// nz_shape(), as a descriptor holds it.
Numbers nz_storage(const Layout& layout);

}  // namespace batchmm::aclnn
