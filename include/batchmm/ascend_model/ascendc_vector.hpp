// Ascend C's calls for the vector cores: between GM and UB, and arithmetic within UB.
#pragma once

#include "batchmm/ascend_model/ascendc_cube.hpp"

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
namespace AscendC {
inline namespace modelled {

/// `blockLen` counts bytes. The strides are gaps: bytes in GM, and 32 bytes in UB.
struct DataCopyExtParams {
  std::uint16_t blockCount = 1;
  std::uint32_t blockLen = 0;
  std::int64_t srcStride = 0;
  std::int64_t dstStride = 0;
  std::uint32_t rsv = 0;
};

/// Paddings count elements. What fills a block up to 32 bytes counts as unwritten, unless `isPad`
/// is set and one of them is not 0.
template <class T>
struct DataCopyPadExtParams {
  bool isPad = false;
  std::uint8_t leftPadding = 0;
  std::uint8_t rightPadding = 0;
  T paddingValue{};
};

/// Strides count 32 bytes: between the eight blocks of a repeat, and between repeats.
struct BinaryRepeatParams {
  std::uint8_t dstBlkStride = 1;
  std::uint8_t src0BlkStride = 1;
  std::uint8_t src1BlkStride = 1;
  std::uint8_t dstRepStride = 8;
  std::uint8_t src0RepStride = 8;
  std::uint8_t src1RepStride = 8;
};

struct BrcbRepeatParams {
  std::uint16_t dstBlkStride = 1;
  std::uint16_t dstRepStride = 8;
};

enum class RoundMode : std::uint8_t { CAST_NONE, CAST_RINT };

}  // namespace modelled
}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)

namespace batchmm::ascend::model {

enum class Arithmetic { add, multiply };

struct Padding {
  int left = 0;
  int right = 0;
  const void* value = nullptr;  ///< One element, or null to leave the padding unwritten.
};

BATCHMM_API void copy_padded(const Place& to, const Place& from,
                             const AscendC::DataCopyExtParams& params, const Padding& padding,
                             Site site);
BATCHMM_API void duplicate(const Place& to, DType dtype, float value, std::int64_t count,
                           Site site);
BATCHMM_API void combine(Arithmetic operation, const Place& to, const Place& x, const Place& y,
                         DType dtype, std::int64_t count, Site site);
BATCHMM_API void multiply_repeatedly(const Place& to, const Place& x, const Place& y, DType dtype,
                                     std::int64_t mask, int repeats,
                                     const AscendC::BinaryRepeatParams& params, Site site);
BATCHMM_API void scale(const Place& to, const Place& x, DType dtype, float factor,
                       std::int64_t count, Site site);
BATCHMM_API void cast(const Place& to, DType to_dtype, const Place& from, DType from_dtype,
                      AscendC::RoundMode mode, std::int64_t count, Site site);
BATCHMM_API void broadcast_to_blocks(const Place& to, const Place& from, int repeats,
                                     const AscendC::BrcbRepeatParams& params, Site site);

}  // namespace batchmm::ascend::model

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
namespace AscendC {
inline namespace modelled {

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<T>& padParams,
                 model::Site site = model::Site::current()) {
  model::copy_padded(dst.place(), src.place(), params,
                     {padParams.leftPadding, padParams.rightPadding,
                      padParams.isPad ? &padParams.paddingValue : nullptr},
                     site);
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params, model::Site site = model::Site::current()) {
  model::copy_padded(dst.place(), src.place(), params, {}, site);
}

template <model::Number T>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, std::int32_t count,
               model::Site site = model::Site::current()) {
  model::duplicate(dst.place(), batchmm::dtype_of<T>, static_cast<float>(scalarValue), count, site);
}

template <model::Number T>
void Add(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         std::int32_t count, model::Site site = model::Site::current()) {
  model::combine(model::Arithmetic::add, dst.place(), src0.place(), src1.place(),
                 batchmm::dtype_of<T>, count, site);
}

template <model::Number T>
void Mul(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         std::int32_t count, model::Site site = model::Site::current()) {
  model::combine(model::Arithmetic::multiply, dst.place(), src0.place(), src1.place(),
                 batchmm::dtype_of<T>, count, site);
}

/// Each repeat takes the first `mask` elements of eight blocks.
template <model::Number T>
void Mul(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         std::uint64_t mask, std::uint8_t repeatTime, const BinaryRepeatParams& repeatParams,
         model::Site site = model::Site::current()) {
  model::multiply_repeatedly(dst.place(), src0.place(), src1.place(), batchmm::dtype_of<T>,
                             static_cast<std::int64_t>(mask), repeatTime, repeatParams, site);
}

template <model::Number T>
void Muls(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue,
          std::int32_t count, model::Site site = model::Site::current()) {
  model::scale(dst.place(), src.place(), batchmm::dtype_of<T>, static_cast<float>(scalarValue),
               count, site);
}

template <model::Number T, model::Number U>
  requires(sizeof(T) != sizeof(U))
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          std::uint32_t count, model::Site site = model::Site::current()) {
  model::cast(dst.place(), batchmm::dtype_of<T>, src.place(), batchmm::dtype_of<U>, roundMode,
              count, site);
}

/// Each repeat takes eight elements, and fills a block with each.
template <model::Number T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, std::uint8_t repeatTime,
          const BrcbRepeatParams& repeatParams, model::Site site = model::Site::current()) {
  model::broadcast_to_blocks(dst.place(), src.place(), repeatTime, repeatParams, site);
}

}  // namespace modelled
}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
