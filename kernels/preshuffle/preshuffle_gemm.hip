// A dense GEMM whose weights were laid out ahead of time in the order in which waves read them.
#include "kernels/preshuffle/preshuffle_gemm.hpp"

#include "kernels/gemm/output.hpp"
#include "kernels/preshuffle/plan.hpp"

namespace kernels {
namespace {

struct Arguments {
  Product product;
  Output out;
  int tile_m, tile_n;
};

template <class Core>
__global__ __launch_bounds__(kGemmThreads) void preshuffle_tiles(const Arguments a) {
  if (grid_row() * a.tile_m >= a.product.activation_rows) return;
  const int top = grid_row() * a.tile_m;
  const int rows = min(a.tile_m, static_cast<int>(a.product.activation_rows - top));
  const int right = min(static_cast<int>(blockIdx.x + 1) * a.tile_n, a.out.columns());

  for (int left = blockIdx.x * a.tile_n; left < right; left += kPanelSize) {
    const auto panel = make_panel<Core>(
        a.product, rows, [=](int row) { return top + row; },
        [=](int column) { return left + column; });
    const Sums sums = panel.multiply();
    panel.for_each_pair([&](int row, int column, int f, int i) {
      a.out.set(top + row, left + column, sums.at[f][i], sums.at[f][i + 1]);
    });
  }
}

}  // namespace

hipError_t PreshuffleGemm::launch(const GemmTypes& types, const GemmTile& tile,
                                  const GemmOperands& operands, void* out, hipStream_t stream) {
  const std::int64_t m = operands.activation_rows;
  const std::int64_t n = operands.weight_rows;
  if (!is_valid(types, operands, n) || !Output::is_valid(out, types.output, m, n)) {
    return hipErrorInvalidValue;
  }
  if (!is_supported(tile)) return hipErrorNotSupported;
  if (m == 0) return hipSuccess;

  GemmPlan& plan =
      find_plan(plans_, types, tile, preshuffle_tiles<MatrixCore>, preshuffle_tiles<FmaCore>);
  const Arguments arguments{plan.bind(operands),
                            {out, types.output, m, n},
                            static_cast<int>(tile.m),
                            static_cast<int>(tile.n)};
  return plan.launch(n, ceil_div(m, tile.m), arguments, stream);
}

}  // namespace kernels
