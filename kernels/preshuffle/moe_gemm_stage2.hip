// The second GEMM of an expert: projects each slot back to the model's width, and sums a token's.
#include "kernels/preshuffle/moe_gemm_stage2.hpp"

#include "kernels/gemm/output.hpp"
#include "kernels/preshuffle/routed_block.hpp"

namespace kernels {
namespace {

constexpr int kReducePairs = 32;
constexpr int kReduceTokens = 4;

struct Arguments {
  Product product;
  RoutingTables tables;
  Output out;  ///< A row for each token if `atomic`, and otherwise for each slot.
  bool atomic;
  int tile_n;
};

template <class Core>
__global__ __launch_bounds__(kGemmThreads) void stage2_tiles(const Arguments a) {
  __shared__ RoutedBlock block;
  const int rows = block.fill(a.tables);
  if (rows == 0) return;
  const int expert = block.expert;
  const int width = a.out.columns();
  const int right = min(static_cast<int>(blockIdx.x + 1) * a.tile_n, width);

  for (int left = blockIdx.x * a.tile_n; left < right; left += kPanelSize) {
    const auto panel = make_panel<Core>(
        a.product, rows, [&](int row) { return block.flat_slot[row]; },
        [=](int column) { return expert * width + left + column; });
    const Sums sums = panel.multiply();
    panel.for_each_pair([&](int row, int column, int f, int i) {
      const float first = sums.at[f][i] * block.weight[row];
      const float second = sums.at[f][i + 1] * block.weight[row];
      if (a.atomic) {
        a.out.add_atomically(block.token[row], left + column, first, second);
      } else {
        a.out.set(block.flat_slot[row], left + column, first, second);
      }
    });
  }
}

__global__ __launch_bounds__(kReducePairs* kReduceTokens) void reduce_slots(Output terms,
                                                                            Output out, int tokens,
                                                                            int top_k) {
  const std::int64_t token = grid_row() * kReduceTokens + threadIdx.y;
  if (token >= tokens) return;
  const int column = 2 * (blockIdx.x * kReducePairs + threadIdx.x);
  float first = 0;
  float second = 0;
  for (int slot = 0; slot < top_k; ++slot) {
    const float2 term = terms.get(token * top_k + slot, column);
    first += term.x;
    second += term.y;
  }
  out.set(token, column, first, second);
}

}  // namespace

hipError_t MoeGemmStage2::launch(const GemmTypes& types, const GemmTile& tile,
                                 const GemmOperands& operands, const MoeRouting& routing,
                                 void* terms, void* out, hipStream_t stream) {
  if (!is_valid(routing)) return hipErrorInvalidValue;
  const std::int64_t width = operands.weight_rows / routing.experts;
  const std::int64_t slots = routing.tokens * routing.top_k;
  if (!is_valid(types, operands, width) || operands.weight_rows != routing.experts * width ||
      operands.activation_rows != slots ||
      !Output::is_valid(out, types.output, routing.tokens, width) ||
      (terms && !Output::is_valid(terms, types.output, slots, width))) {
    return hipErrorInvalidValue;
  }
  if (!is_supported(tile)) return hipErrorNotSupported;
  if (slots == 0) return hipSuccess;

  GemmPlan& plan = find_plan(plans_, types, tile, stage2_tiles<MatrixCore>, stage2_tiles<FmaCore>);
  const Output sums(out, types.output, routing.tokens, width);
  const Arguments arguments{plan.bind(operands),
                            {routing, tile.m},
                            terms ? Output(terms, types.output, slots, width) : sums,
                            !terms,
                            static_cast<int>(tile.n)};
  const hipError_t status = plan.launch(width, arguments.tables.blocks, arguments, stream);
  if (status != hipSuccess || !terms) return status;

  const dim3 grid = tall_grid(width / (2 * kReducePairs), ceil_div(routing.tokens, kReduceTokens));
  reduce_slots<<<grid, dim3(kReducePairs, kReduceTokens), 0, stream>>>(
      arguments.out, sums, routing.tokens, routing.top_k);
  return hipGetLastError();
}

}  // namespace kernels
