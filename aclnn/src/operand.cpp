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

// One past the last element of a view, counted from the start of its storage.
std::int64_t reach(const Layout& layout, std::int64_t offset, const char* operand) {
  // With room to count it in bytes.
  constexpr std::int64_t kLimit = std::int64_t{1} << 58;
  std::int64_t last = offset;
  for (int axis = 0; axis < layout.shape.size() && last < kLimit; ++axis) {
    std::int64_t span = 0;
    const bool overflows =
        __builtin_mul_overflow(layout.shape[axis] - 1, layout.strides[axis], &span);
    last += overflows ? kLimit : std::min(span, kLimit);
  }
  if (last >= kLimit) refuse(operand, "'s view is too large: its strides or its offset overflow");
  return last + 1;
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
  std::int64_t end = reach(layout, tensor->offset, name);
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
  const Dims& shape = layout.shape;
  const bool transposed = shape.size() >= 2 && shape.from_end(1) > 1 && shape.from_end(2) > 1 &&
                          layout.strides.from_end(2) == 1 && layout.strides.from_end(1) != 1;
  return transposed ? Layout(dtype, layout.transposed().shape).transposed() : Layout(dtype, shape);
}

bool is_dense(const Layout& layout) {
  const Layout dense = dense_like(layout, layout.dtype);
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != dense.strides[axis]) return false;
  }
  return true;
}

Numbers nz_storage(const Layout& layout) {
  const Dims shape =
      dense_like(layout, layout.dtype).stored_transposed ? layout.transposed().shape : layout.shape;
  const std::int64_t width = 32 / size_of(layout.dtype);
  Numbers storage(shape.begin(), shape.end() - 2);
  for (const std::int64_t extent : {(shape.from_end(1) + width - 1) / width,
                                    (shape.from_end(2) + 15) / 16, std::int64_t{16}, width})
    storage.push_back(extent);
  return storage;
}

}  // namespace batchmm::aclnn
