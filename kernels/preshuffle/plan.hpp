// Choosing a kernel once for each combination of types and tile.
#pragma once

#include "kernels/gemm/panel.hpp"
#include "kernels/preshuffle/plan_cache.hpp"

namespace kernels {

struct GemmPlan {
  const void* kernel;
  std::size_t shared_bytes;
  GemmTypes types;
  GemmTile tile;

  /// Sizes are no part of a plan's key, so every bound comes from the call at hand.
  Product bind(const GemmOperands& operands) const {
    return make_product(types, operands, tile.k, true);
  }

  template <class Arguments>
  hipError_t launch(std::int64_t columns, std::int64_t row_tiles, Arguments arguments,
                    hipStream_t stream) const {
    void* pointers[] = {&arguments};
    return hipLaunchKernel(kernel, tall_grid(ceil_div(columns, tile.n), row_tiles),
                           dim3(kGemmThreads), pointers, shared_bytes, stream);
  }
};

inline bool is_supported(const GemmTile& tile) {
  return (tile.m == 16 || tile.m == 32 || tile.m == 64) &&
         (tile.n == 64 || tile.n == 128 || tile.n == 256) && (tile.k == 128 || tile.k == 256);
}

template <class Kernel>
GemmPlan& find_plan(PlanCache& cache, const GemmTypes& types, const GemmTile& tile,
                    Kernel* matrix_kernel, Kernel* fma_kernel) {
  const auto number = [](auto option) { return static_cast<std::int64_t>(option); };
  std::shared_ptr<GemmPlan>& plan =
      cache[{number(types.activations), number(types.weights), number(types.scaling),
             number(types.output), number(types.path), tile.m, tile.n, tile.k}];
  if (!plan) {
    Kernel* kernel = types.path == MathPath::matrix ? matrix_kernel : fma_kernel;
    plan = std::make_shared<GemmPlan>(
        GemmPlan{reinterpret_cast<const void*>(kernel), staged_bytes(tile), types, tile});
  }
  return *plan;
}

}  // namespace kernels
