// What the four permutation operators have in common.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>

#include "kernels/common/element.hpp"

namespace kernels {

/// Each token has `top_k` slots, and each slot that is not dropped has one permuted row. Arrays are
/// contiguous and need only the alignment of their elements.
struct RoutedRows {
  FloatType type;
  std::int64_t tokens;
  std::int64_t top_k;   ///< At most 32, and tokens * top_k < 2^31.
  std::int64_t hidden;  ///< At most 2^24.
  std::int64_t rows;
};

/// One block's share of the output. Both are powers of two; `columns` is from 8 to 2048.
struct RowTile {
  std::int64_t rows = 4;
  std::int64_t columns = 1024;
};

}  // namespace kernels
