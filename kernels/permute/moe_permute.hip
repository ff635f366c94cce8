// Copies each token's row to the places that sorting by expert gave its slots.
#include "kernels/permute/moe_permute.hpp"

#include "kernels/permute/strip.hpp"

namespace kernels {
namespace {

template <class T, bool kVector>
__global__ __launch_bounds__(kMaxRowThreads) void permute_rows(
    const T* __restrict__ x, const std::int64_t* __restrict__ sorted_row_id,
    T* __restrict__ permuted, std::int32_t* __restrict__ row_id_map, RoutedRows p, int tile_rows) {
  extern __shared__ std::int32_t token_of_row[];

  const std::int64_t first_row = grid_row() * tile_rows;
  const int rows = min(p.rows - first_row, std::int64_t{tile_rows});
  const auto top_k = static_cast<std::uint32_t>(p.top_k);
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < rows; i += blockDim.x * blockDim.y) {
    const auto flat_slot = static_cast<std::uint32_t>(sorted_row_id[first_row + i]);
    const std::uint32_t token = flat_slot / top_k;
    token_of_row[i] = token;
    if (blockIdx.x == 0) row_id_map[flat_slot % top_k * p.tokens + token] = first_row + i;
  }
  __syncthreads();

  const int column = strip_column();
  const int remaining = p.hidden - column;
  if (remaining <= 0) return;
#pragma unroll 2
  for (int i = threadIdx.y; i < rows; i += blockDim.y) {
    const auto strip = load_strip<kVector>(x + token_of_row[i] * p.hidden + column, remaining);
    store_strip<kVector>(permuted + (first_row + i) * p.hidden + column, strip, remaining);
  }
}

}  // namespace

hipError_t moe_permute(const RoutedRows& problem, const RowTile& tile, const void* x,
                       const std::int64_t* sorted_row_id, void* permuted, std::int32_t* row_id_map,
                       hipStream_t stream) {
  if (!is_valid(problem)) return hipErrorInvalidValue;
  if (!is_supported(tile, 512)) return hipErrorNotSupported;
  if (problem.rows == 0) return hipSuccess;

  const TileLaunch launch = tile_launch(tile, problem.rows, problem.hidden);
  const auto run = [&](auto element, auto vector) {
    using T = decltype(element);
    permute_rows<T, decltype(vector)::value>
        <<<launch.grid, launch.block, launch.tile_rows * sizeof(std::int32_t), stream>>>(
            static_cast<const T*>(x), sorted_row_id, static_cast<T*>(permuted), row_id_map, problem,
            launch.tile_rows);
  };
  with_strip_type(problem, run, x, permuted);
  return hipGetLastError();
}

}  // namespace kernels
