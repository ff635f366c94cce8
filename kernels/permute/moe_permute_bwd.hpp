#pragma once

#include "kernels/permute/routed_rows.hpp"

namespace kernels {

/// grad_x[token] = the sum of its slots' rows of grad_permuted, rounded after every slot.
/// `inverse` is scratch of tokens * top_k entries. Tiles have up to 64 rows.
hipError_t moe_permute_bwd(const RoutedRows& problem, const RowTile& tile,
                           const void* grad_permuted, const std::int64_t* sorted_row_id,
                           std::int32_t* inverse, void* grad_x, hipStream_t stream = nullptr);

}  // namespace kernels
