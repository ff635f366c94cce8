#pragma once

#include "kernels/permute/routed_rows.hpp"

namespace kernels {

/// permuted[r] = x[f / top_k] with f = sorted_row_id[r], and row_id_map[slot, token] = r. The map's
/// entries for dropped slots are left as they were. Tiles have up to 512 rows.
hipError_t moe_permute(const RoutedRows& problem, const RowTile& tile, const void* x,
                       const std::int64_t* sorted_row_id, void* permuted, std::int32_t* row_id_map,
                       hipStream_t stream = nullptr);

}  // namespace kernels
