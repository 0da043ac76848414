#include "operand.hpp"

#include <algorithm>

#include "batchmm/batchmm.hpp"
#include "registry.hpp"

namespace batchmm::aclnn {
namespace {

constexpr int kPlainFormats[] = {ACL_FORMAT_ND,   ACL_FORMAT_NCHW,  ACL_FORMAT_NHWC,
                                 ACL_FORMAT_HWCN, ACL_FORMAT_NDHWC, ACL_FORMAT_NCDHW,
                                 ACL_FORMAT_NC,   ACL_FORMAT_NCL};

Dims checked_dims(const Numbers& numbers, const char* operand, const char* what) {
  if (numbers.size() > kMaxRank)
    refuse(operand, "'s ", what, " has ", numbers.size(), " axes, above ", kMaxRank);
  const Dims dims(numbers);
  if (std::ranges::any_of(dims, [](std::int64_t number) { return number < 0; }))
    refuse(operand, "'s ", what, ", ", to_string(dims), ", has a negative number");
  return dims;
}

}  // namespace

Operand::Operand(const aclTensor* handle, const char* name, DataTypes allowed)
    : Place{{DType::f32, {}}, look_up<Tensor>(handle, name), 0},
      name(name),
      type(&checked_type(tensor->dtype, name, allowed)),
      format(tensor->format) {
  if (!is_nz() && std::ranges::count(kPlainFormats, format) == 0)
    refuse(name, " has the format ", format, ", which is neither a plain one nor FRACTAL_NZ");
  layout = {type->dtype, checked_dims(tensor->shape, name, "view"),
            checked_dims(tensor->strides, name, "stride")};
  const Dims storage = checked_dims(tensor->storage, name, "storage");
  if (tensor->offset < 0) refuse(name, "'s offset is ", tensor->offset);
  if (layout.size() == 0) return;

  const std::int64_t size = size_of(layout.dtype);
  // With room to count it in bytes.
  if (tensor->offset >> 56 != 0) refuse(name, "'s view is too large: its offset overflows");
  std::int64_t end = tensor->offset + layout.footprint(name).end / size;
  if (is_nz()) {
    if (shape().size() < 2 || !is_dense(layout))
      refuse(name, " is FRACTAL_NZ, so its view must be dense matrices or their transposes");
    const Numbers expected = nz_storage(layout);
    if (storage.size() == std::ssize(expected) && tensor->storage != expected) {
      refuse(name, "'s storage is ", to_string(storage), ", but the FRACTAL_NZ of its view is ",
             to_string(Dims(expected)));
    }
    end = tensor->offset + nz_bytes(layout) / size;
  }
  // A program that gives no storage shape makes no claim about it.
  if (const std::int64_t stored = Layout(layout.dtype, storage).size();
      !storage.empty() && end > stored)
    refuse(name, "'s view runs to element ", end, ", outside its storage of ", stored);
  offset = tensor->offset * size;
  bytes = end * size;
}

void Operand::require_rank(int least, int most) const {
  if (shape().size() >= least && shape().size() <= most) return;
  if (least == most) refuse(name, " is ", to_string(shape()), ", but must have rank ", least);
  refuse(name, " is ", to_string(shape()), ", but must have rank ", least, " to ", most);
}

void Operand::require_shape(const Dims& expected) const {
  if (shape() != expected)
    refuse(name, " is ", to_string(shape()), ", but must be ", to_string(expected));
}

void Operand::require_plain() const {
  if (is_nz()) refuse(name, " may not be FRACTAL_NZ");
}

Layout dense_like(const Layout& layout, DType dtype) {
  return layout.is_transposed() ? Layout::column_major(dtype, layout.shape)
                                : Layout(dtype, layout.shape);
}

bool is_dense(const Layout& layout) {
  const Layout dense = dense_like(layout, layout.dtype);
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != dense.strides[axis]) return false;
  }
  return true;
}

Numbers nz_storage(const Layout& layout) {
  const Dims shape = nz_shape(layout);
  return {shape.begin(), shape.end()};
}

}  // namespace batchmm::aclnn
