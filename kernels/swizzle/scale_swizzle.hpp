// Rearranges groups of block scales into 128x4 tiles. docs/operators/swizzle.md has the layout.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <vector>

namespace kernels {

struct GroupedScales {
  const void* data;   ///< [rows, columns], aligned to its elements.
  int element_bytes;  ///< 1, 2 or 4.
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t groups;
  const std::int32_t* input_offsets;   ///< [groups + 1]: each group's first row.
  const std::int32_t* output_offsets;  ///< The same, with every group padded to 128 rows.
};

/// Memory from hipMalloc, which the caller frees. Strides count elements.
struct DeviceTensor {
  void* data = nullptr;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
};

/// Allocates `out`, which has the input's shape over a larger, padded buffer. A block moves 128
/// rows of `tile_columns` columns: 4, 8, 16, 32 or 64.
hipError_t scale_swizzle(const GroupedScales& in, std::int64_t tile_columns, DeviceTensor& out,
                         hipStream_t stream = nullptr);

}  // namespace kernels
