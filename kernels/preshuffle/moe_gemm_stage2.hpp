#pragma once

#include "kernels/preshuffle/moe_routing.hpp"
#include "kernels/preshuffle/plan_cache.hpp"

namespace kernels {

class MoeGemmStage2 {
 public:
  /// out[token] = the sum over its slots of routed weight * (the slot's row times its expert).
  /// With `terms`, scratch of [tokens, top_k, width] in the output's type, the sum is in slot
  /// order. Without, it is atomic, and `out` must be zero on entry.
  hipError_t launch(const GemmTypes& types, const GemmTile& tile, const GemmOperands& operands,
                    const MoeRouting& routing, void* terms, void* out,
                    hipStream_t stream = nullptr);

 private:
  PlanCache plans_;
};

}  // namespace kernels
