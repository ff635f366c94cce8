#pragma once

#include "kernels/preshuffle/moe_routing.hpp"
#include "kernels/preshuffle/plan_cache.hpp"

namespace kernels {

struct Gating {
  bool swiglu = false;       ///< Otherwise SiLU.
  bool interleaved = false;  ///< Gate and up rows alternate by 16, in place of gates first.
};

class MoeGemmStage1 {
 public:
  /// out[token, slot] = activation(gate, up) * routed weight, where gate and up are the token's
  /// products with the two halves of its expert's weight rows.
  hipError_t launch(const GemmTypes& types, const GemmTile& tile, const GemmOperands& operands,
                    const MoeRouting& routing, const Gating& gating, void* out,
                    hipStream_t stream = nullptr);

 private:
  PlanCache plans_;
};

}  // namespace kernels
