// The first GEMM of an expert: gathers tokens, projects them twice, and gates one by the other.
#include "kernels/preshuffle/moe_gemm_stage1.hpp"

#include "kernels/gemm/output.hpp"
#include "kernels/preshuffle/activation.hpp"
#include "kernels/preshuffle/routed_block.hpp"

namespace kernels {
namespace {

struct Arguments {
  Product product;
  RoutingTables tables;
  Output out;
  Gating gating;
  int tile_n;
};

/// The gates (half 0) or the ups (half 1) of the 64 output columns from `left`.
template <class Core>
__device__ auto half_panel(const Arguments& a, const RoutedBlock& block, int rows, int left,
                           int half) {
  const bool interleaved = a.gating.interleaved;
  const int first_row =
      block.expert * 2 * a.out.columns() + half * (interleaved ? 16 : a.out.columns());
  return make_panel<Core>(
      a.product, rows, [&block](int row) { return block.token[row]; },
      [=](int column) {
        const int n = left + column;
        return first_row + (interleaved ? n / 16 * 32 + n % 16 : n);
      });
}

template <class Core>
__global__ __launch_bounds__(kGemmThreads) void stage1_tiles(const Arguments a) {
  __shared__ RoutedBlock block;
  const int rows = block.fill(a.tables);
  if (rows == 0) return;
  const int right = min(static_cast<int>(blockIdx.x + 1) * a.tile_n, a.out.columns());

  for (int left = blockIdx.x * a.tile_n; left < right; left += kPanelSize) {
    // A loop, so that the kernel holds one copy of the product's code.
    Sums gate{}, up{};
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      gate = up;
      up = half_panel<Core>(a, block, rows, left, half).multiply();
    }

    const auto panel = half_panel<Core>(a, block, rows, left, 0);
    panel.for_each_pair([&](int row, int column, int f, int pair) {
      const auto activate = [&](int i) {
        const float value =
            a.gating.swiglu ? swiglu(gate.at[f][i], up.at[f][i]) : silu(gate.at[f][i], up.at[f][i]);
        return value * block.weight[row];
      };
      a.out.set(block.flat_slot[row], left + column, activate(pair), activate(pair + 1));
    });
  }
}

}  // namespace

hipError_t MoeGemmStage1::launch(const GemmTypes& types, const GemmTile& tile,
                                 const GemmOperands& operands, const MoeRouting& routing,
                                 const Gating& gating, void* out, hipStream_t stream) {
  if (!is_valid(routing)) return hipErrorInvalidValue;
  const std::int64_t width = operands.weight_rows / (2 * routing.experts);
  const std::int64_t slots = routing.tokens * routing.top_k;
  if (!is_valid(types, operands, width) || operands.weight_rows != 2 * routing.experts * width ||
      operands.activation_rows != routing.tokens ||
      !Output::is_valid(out, types.output, slots, width)) {
    return hipErrorInvalidValue;
  }
  if (!is_supported(tile)) return hipErrorNotSupported;
  if (slots == 0) return hipSuccess;

  GemmPlan& plan = find_plan(plans_, types, tile, stage1_tiles<MatrixCore>, stage1_tiles<FmaCore>);
  const Arguments arguments{plan.bind(operands),
                            {routing, tile.m},
                            {out, types.output, slots, width},
                            gating,
                            static_cast<int>(tile.n)};
  return plan.launch(width, arguments.tables.blocks, arguments, stream);
}

}  // namespace kernels
