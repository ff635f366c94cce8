#pragma once

#include "kernels/permute/routed_rows.hpp"

namespace kernels {

struct UnpermuteGradients {
  const void* grad_y;              ///< [tokens, hidden]
  const std::int32_t* row_id_map;  ///< [top_k, tokens]
  const float* probs;              ///< [tokens, top_k], or null. The next two go with it.
  const void* permuted;            ///< [rows, hidden]
  float* grad_probs;               ///< [tokens, top_k]; 0 for a dropped slot.
  float* grad_permuted;            ///< [rows, hidden], holding values of the element type.
};

/// The gradients of moe_unpermute. grad_probs is summed as a tree over each `tile_columns` columns,
/// a power of two from 8 to 2048, so its low bits depend on that choice but not on the wave width.
hipError_t moe_unpermute_bwd(const RoutedRows& problem, std::int64_t tile_columns,
                             const UnpermuteGradients& arrays, hipStream_t stream = nullptr);

}  // namespace kernels
