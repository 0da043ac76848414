// FRACTAL_NZ: a matrix as strips of 32 bytes' width, each padded to a multiple of 16 rows.
#pragma once

#include "batchmm/view.hpp"

namespace batchmm::ascend {

Dims nz_shape(const Layout& b);
std::int64_t nz_bytes(const Layout& b);
void to_nz(const ConstView& b, void* nz);
void from_nz(const void* nz, const View& b);

}  // namespace batchmm::ascend
