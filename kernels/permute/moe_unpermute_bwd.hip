// The gradients of moe_unpermute. A row of threads walks the columns of one slot.
#include "kernels/permute/moe_unpermute_bwd.hpp"

#include "kernels/permute/strip.hpp"

namespace kernels {
namespace {

constexpr int kMaxWaves = kMaxRowThreads / 32;

/// Neighbours first, then neighbouring pairs, and so on.
template <int kCount>
__device__ float tree_sum(float (&terms)[kCount]) {
#pragma unroll
  for (int distance = 1; distance < kCount; distance *= 2) {
#pragma unroll
    for (int i = 0; i < kCount; i += 2 * distance) terms[i] += terms[i + distance];
  }
  return terms[0];
}

/// Carries the same tree on across a row of threads. Every thread of the block must call it.
__device__ float tree_sum_across_row(float sum, float* wave_sums) {
  const int wave_size = warpSize;
  const int across = blockDim.x;
  for (int distance = 1; distance < min(across, wave_size); distance *= 2) {
    sum += __shfl_xor(sum, distance);
  }
  if (across <= wave_size) return sum;

  // A row this wide is the whole block.
  if (threadIdx.x % wave_size == 0) wave_sums[threadIdx.x / wave_size] = sum;
  __syncthreads();
  float terms[kMaxWaves];
#pragma unroll
  for (int i = 0; i < kMaxWaves; ++i) terms[i] = i * wave_size < across ? wave_sums[i] : 0.0f;
  return tree_sum(terms);
}

template <class T, bool kVector>
__global__ __launch_bounds__(kMaxRowThreads) void spread_token_gradients(UnpermuteGradients a,
                                                                         RoutedRows p) {
  __shared__ float wave_sums[2][kMaxWaves];  // Tiles alternate, so one barrier a tile is enough.

  const std::int64_t flat_slot = grid_row() * blockDim.y + threadIdx.y;
  const bool in_range = flat_slot < p.tokens * p.top_k;
  const auto top_k = static_cast<std::uint32_t>(p.top_k);
  const std::int64_t token = static_cast<std::uint32_t>(flat_slot) / top_k;
  const std::int64_t slot = flat_slot - token * top_k;
  const std::int64_t row = in_range ? a.row_id_map[slot * p.tokens + token] : -1;
  const float probability = a.probs && row >= 0 ? rounded<T>(a.probs[flat_slot]) : 1.0f;
  const auto* grad_y = static_cast<const T*>(a.grad_y);
  const auto* permuted = static_cast<const T*>(a.permuted);

  float total = 0;
  const int tile_columns = blockDim.x * kStripWidth;
  for (int tile = 0; tile * tile_columns < p.hidden; ++tile) {
    const int column = tile * tile_columns + threadIdx.x * kStripWidth;
    const int remaining = p.hidden - column;
    float products[kStripWidth]{};
    if (row >= 0 && remaining > 0) {
      const auto gradient = load_strip<kVector>(grad_y + token * p.hidden + column, remaining);
      Strip<T> value{};
      if (a.probs) value = load_strip<kVector>(permuted + row * p.hidden + column, remaining);
      Strip<float> scaled;
#pragma unroll
      for (int c = 0; c < kStripWidth; ++c) {
        scaled.at[c] = rounded<T>(widen(gradient.at[c]) * probability);
        products[c] = rounded<T>(widen(gradient.at[c]) * widen(value.at[c]));
      }
      store_strip<kVector>(a.grad_permuted + row * p.hidden + column, scaled, remaining);
    }
    if (a.probs) total += tree_sum_across_row(tree_sum(products), wave_sums[tile % 2]);
  }
  if (a.probs && in_range && threadIdx.x == 0) a.grad_probs[flat_slot] = total;
}

}  // namespace

hipError_t moe_unpermute_bwd(const RoutedRows& problem, std::int64_t tile_columns,
                             const UnpermuteGradients& arrays, hipStream_t stream) {
  if (!is_valid(problem)) return hipErrorInvalidValue;
  if (!is_supported({1, tile_columns}, 1)) return hipErrorNotSupported;
  if (problem.tokens == 0) return hipSuccess;

  const unsigned across = strips_across(tile_columns, problem.hidden);
  const dim3 block(across, std::max(kMinRowThreads / across, 1u));
  const dim3 grid = tall_grid(1, ceil_div(problem.tokens * problem.top_k, block.y));
  const auto run = [&](auto element, auto vector) {
    spread_token_gradients<decltype(element), decltype(vector)::value>
        <<<grid, block, 0, stream>>>(arrays, problem);
  };
  with_strip_type(problem, run, arrays.grad_y, arrays.permuted, arrays.grad_permuted);
  return hipGetLastError();
}

}  // namespace kernels
