// MoE permutation and its gradients. docs/operators/permute.md gives the contract.
#pragma once

#include <cstdint>

#include "reference/numbers.hpp"

namespace reference {

struct Routing {
  Format format;
  std::int64_t tokens, top_k, hidden, rows;
};

void moe_permute(const Routing& p, const void* x, const std::int64_t* sorted_row_id, void* permuted,
                 std::int32_t* row_id_map);

void moe_permute_bwd(const Routing& p, const void* grad_permuted, const std::int64_t* sorted_row_id,
                     void* grad_x);

/// Here and below, `probs` may be null.
void moe_unpermute(const Routing& p, const void* permuted, const std::int32_t* row_id_map,
                   const float* probs, void* y);

void moe_unpermute_bwd_rows(const Routing& p, const void* grad_y, const std::int32_t* row_id_map,
                            const float* probs, float* grad_permuted);

void moe_unpermute_bwd_probs(const Routing& p, std::int64_t tile_columns, const void* grad_y,
                             const void* permuted, const std::int32_t* row_id_map,
                             float* grad_probs);

}  // namespace reference
