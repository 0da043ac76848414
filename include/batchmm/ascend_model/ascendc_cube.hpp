// Ascend C's calls for the cube core: GM to L1 to L0, the product, and the way out of L0C.
#pragma once

#include <concepts>

#include "batchmm/ascend_model/ascendc_sync.hpp"

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
enum QuantMode_t { NoQuant, F322F16, F322BF16 };

namespace AscendC {
inline namespace modelled {

/// Source strides count elements, as does the last field; the two before it count 32 bytes.
struct Nd2NzParams {
  std::uint16_t ndNum = 0;
  std::uint16_t nValue = 0;
  std::uint32_t dValue = 0;
  std::uint64_t srcNdMatrixStride = 0;
  std::uint64_t srcDValue = 0;
  std::uint16_t dstNzC0Stride = 0;
  std::uint16_t dstNzNStride = 0;
  std::uint32_t dstNzMatrixStride = 0;
};

/// Lengths and gaps count 32 bytes.
struct DataCopyParams {
  std::uint16_t blockCount = 1;
  std::uint16_t blockLen = 0;
  std::uint16_t srcGap = 0;
  std::uint16_t dstGap = 0;
};

/// m counts 16 of the source's rows, k counts 32 bytes of a row, and strides count fractals.
struct LoadData2DParamsV2 {
  std::uint32_t mStartPosition = 0;
  std::uint32_t kStartPosition = 0;
  std::uint16_t mStep = 0;
  std::uint16_t kStep = 0;
  std::int32_t srcStride = 0;
  std::uint16_t dstStride = 0;
  bool ifTranspose = false;
  std::uint8_t sid = 0;
};

struct MmadParams {
  MmadParams() {}  // NOLINT(modernize-use-equals-default): CANN's takes no list in this order

  std::uint16_t m = 0;
  std::uint16_t n = 0;
  std::uint16_t k = 0;
  std::uint8_t unitFlag = 0;
  bool cmatrixSource = false;
  bool cmatrixInitVal = true;
  bool disableGemv = false;
};

enum class CO2Layout : std::uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

/// Source strides count rows of 16 sums, and destination strides count elements.
struct Nz2NdParams {
  std::uint16_t ndNum = 1;
  std::uint16_t srcNdStride = 0;
  std::uint32_t dstNdStride = 0;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  static_assert(format == CO2Layout::ROW_MAJOR, "the model writes only row-major results");

  std::uint16_t nSize = 0;
  std::uint16_t mSize = 0;
  std::uint16_t srcStride = 0;
  std::uint32_t dstStride = 0;
  QuantMode_t quantPre = QuantMode_t::NoQuant;
  std::uint8_t unitFlag = 0;
  std::uint8_t dualDstCtl = 0;
  bool subBlockId = false;
  Nz2NdParams params = {};
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

}  // namespace modelled
}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)

namespace batchmm::ascend::model {

BATCHMM_API void copy_nd_to_nz(const Place& to, const Place& from,
                               const AscendC::Nd2NzParams& params, Site site);
BATCHMM_API void copy_blocks(const Place& to, const Place& from,
                             const AscendC::DataCopyParams& params, Site site);
BATCHMM_API void copy_elements(const Place& to, const Place& from, std::int64_t count, Site site);
BATCHMM_API void copy_bias(const Place& to, const Place& from, DType dtype,
                           const AscendC::DataCopyParams& params, Site site);
BATCHMM_API void load_fractals(const Place& to, const Place& from,
                               const AscendC::LoadData2DParamsV2& params, Site site);
BATCHMM_API void mmad(const Place& c, const Place& a, const Place& b, const Place* bias,
                      DType dtype, const AscendC::MmadParams& params, Site site);
BATCHMM_API void fixpipe(const Place& to, const Place& from, DType dtype,
                         const AscendC::FixpipeParamsArch3510<>& params, Site site);

template <class T>
concept Number = FloatElement<T> && sizeof(T) <= sizeof(float);

}  // namespace batchmm::ascend::model

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
namespace AscendC {
inline namespace modelled {

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              model::Site site = model::Site::current()) {
  model::copy_nd_to_nz(dst.place(), src.place(), params, site);
}

/// From GM to L1, or on a vector core to UB.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
              model::Site site = model::Site::current()) {
  model::copy_blocks(dst.place(), src.place(), params, site);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              model::Site site = model::Site::current()) {
  model::copy_blocks(dst.place(), src.place(), params, site);
}

/// These two round `count` down to whole blocks of 32 bytes, as the chip does.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, std::uint32_t count,
              model::Site site = model::Site::current()) {
  model::copy_elements(dst.place(), src.place(), count, site);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, std::uint32_t count,
              model::Site site = model::Site::current()) {
  model::copy_elements(dst.place(), src.place(), count, site);
}

/// From L1 to the bias table. `blockLen` counts the source's bytes.
template <model::Number U>
void DataCopy(const LocalTensor<float>& dst, const LocalTensor<U>& src,
              const DataCopyParams& params, model::Site site = model::Site::current()) {
  model::copy_bias(dst.place(), src.place(), batchmm::dtype_of<U>, params, site);
}

template <model::Number T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData2DParamsV2& params, model::Site site = model::Site::current()) {
  model::load_fractals(dst.place(), src.place(), params, site);
}

template <model::Number T>
void Mmad(const LocalTensor<float>& dst, const LocalTensor<T>& fm, const LocalTensor<T>& filter,
          const MmadParams& params, model::Site site = model::Site::current()) {
  model::mmad(dst.place(), fm.place(), filter.place(), nullptr, batchmm::dtype_of<T>, params, site);
}

template <model::Number T>
void Mmad(const LocalTensor<float>& dst, const LocalTensor<T>& fm, const LocalTensor<T>& filter,
          const LocalTensor<float>& bias, const MmadParams& params,
          model::Site site = model::Site::current()) {
  model::mmad(dst.place(), fm.place(), filter.place(), &bias.place(), batchmm::dtype_of<T>, params,
              site);
}

template <model::Number T, std::same_as<float> U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<T>& dst, const LocalTensor<U>& src,
             const FixpipeParamsArch3510<config.format>& params,
             model::Site site = model::Site::current()) {
  static_assert(!config.isToUB, "the destination is in GM");
  model::fixpipe(dst.place(), src.place(), batchmm::dtype_of<T>, params, site);
}

template <model::Number T, std::same_as<float> U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const LocalTensor<T>& dst, const LocalTensor<U>& src,
             const FixpipeParamsArch3510<config.format>& params,
             model::Site site = model::Site::current()) {
  static_assert(config.isToUB, "a Fixpipe to UB needs a config with isToUB");
  model::fixpipe(dst.place(), src.place(), batchmm::dtype_of<T>, params, site);
}

inline void SetHF32Mode(HF32Mode mode) { model::controls().hf32 = mode == HF32Mode::ENABLE; }
inline void SetHF32TransMode(HF32TransMode mode) {
  model::controls().hf32_ties_away = mode == HF32TransMode::NEAREST_ZERO;
}

// The order in which the cube fills a block changes no result, and the model's times ignore it.
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

}  // namespace modelled
}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
