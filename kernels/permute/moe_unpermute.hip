// Brings the experts' rows back to token order, and mixes them by the router's probabilities.
#include "kernels/permute/moe_unpermute.hpp"

#include "kernels/permute/strip.hpp"

namespace kernels {
namespace {

constexpr int kSlotsInFlight = 4;

struct Route {
  std::int32_t row;
  float probability;
};

template <class T, bool kVector>
__global__ __launch_bounds__(kMaxRowThreads) void mix_slot_rows(
    const T* __restrict__ permuted, const std::int32_t* __restrict__ row_id_map,
    const float* __restrict__ probs, T* __restrict__ y, RoutedRows p, int tile_rows) {
  extern __shared__ Route routes[];  // Token-major, where the map is slot-major.

  const std::int64_t first_token = grid_row() * tile_rows;
  const int tokens = min(p.tokens - first_token, std::int64_t{tile_rows});
  const int top_k = p.top_k;
  const int threads = blockDim.x * blockDim.y;
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < tokens * top_k; i += threads) {
    routes[i] = {row_id_map[i % top_k * p.tokens + first_token + i / top_k],
                 probs ? rounded<T>(probs[first_token * top_k + i]) : 1.0f};
  }
  __syncthreads();

  const int column = strip_column();
  const int remaining = p.hidden - column;
  if (remaining <= 0) return;
  for (int i = threadIdx.y; i < tokens; i += blockDim.y) {
    Strip<T> sum{};
    for (int slot = 0; slot < top_k; slot += kSlotsInFlight) {
      Route route[kSlotsInFlight];
      Strip<T> values[kSlotsInFlight]{};
#pragma unroll
      for (int j = 0; j < kSlotsInFlight; ++j) {
        route[j] = slot + j < top_k ? routes[i * top_k + slot + j] : Route{-1, 0};
        if (route[j].row < 0) continue;
        values[j] = load_strip<kVector>(permuted + route[j].row * p.hidden + column, remaining);
      }
#pragma unroll
      for (int j = 0; j < kSlotsInFlight; ++j) {
        if (route[j].row < 0) continue;
#pragma unroll
        for (int c = 0; c < kStripWidth; ++c) {
          // Slot 0 starts the sum instead of joining +0, so its -0 survives.
          const T term = narrow<T>(widen(values[j].at[c]) * route[j].probability);
          sum.at[c] = slot + j == 0 ? term : narrow<T>(widen(sum.at[c]) + widen(term));
        }
      }
    }
    store_strip<kVector>(y + (first_token + i) * p.hidden + column, sum, remaining);
  }
}

}  // namespace

hipError_t moe_unpermute(const RoutedRows& problem, const RowTile& tile, const void* permuted,
                         const std::int32_t* row_id_map, const float* probs, void* y,
                         hipStream_t stream) {
  if (!is_valid(problem)) return hipErrorInvalidValue;
  if (!is_supported(tile, 64)) return hipErrorNotSupported;
  if (problem.tokens == 0) return hipSuccess;

  const TileLaunch launch = tile_launch(tile, problem.tokens, problem.hidden);
  const std::size_t shared_bytes = launch.tile_rows * problem.top_k * sizeof(Route);
  const auto run = [&](auto element, auto vector) {
    using T = decltype(element);
    mix_slot_rows<T, decltype(vector)::value><<<launch.grid, launch.block, shared_bytes, stream>>>(
        static_cast<const T*>(permuted), row_id_map, probs, static_cast<T*>(y), problem,
        launch.tile_rows);
  };
  with_strip_type(problem, run, permuted, y);
  return hipGetLastError();
}

}  // namespace kernels
