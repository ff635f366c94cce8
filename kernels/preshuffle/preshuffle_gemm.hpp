#pragma once

#include "kernels/preshuffle/plan_cache.hpp"

namespace kernels {

class PreshuffleGemm {
 public:
  /// out[activation_rows, weight_rows] = activations * weights^T, scaled, plus the bias.
  hipError_t launch(const GemmTypes& types, const GemmTile& tile, const GemmOperands& operands,
                    void* out, hipStream_t stream = nullptr);

 private:
  PlanCache plans_;
};

}  // namespace kernels
