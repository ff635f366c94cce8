#pragma once

#include "kernels/permute/routed_rows.hpp"

namespace kernels {

/// y[token] = the sum over its slots of probs[token, slot] * permuted[row_id_map[slot, token]],
/// every step rounded to the element type. `probs` may be null. Tiles have up to 64 rows.
hipError_t moe_unpermute(const RoutedRows& problem, const RowTile& tile, const void* permuted,
                         const std::int32_t* row_id_map, const float* probs, void* y,
                         hipStream_t stream = nullptr);

}  // namespace kernels
