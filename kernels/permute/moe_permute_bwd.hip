// The gradient of moe_permute. It inverts the permutation first, so that each token gathers its own
// rows in slot order and no atomics are needed.
#include "kernels/permute/moe_permute_bwd.hpp"

#include "kernels/permute/strip.hpp"

namespace kernels {
namespace {

constexpr int kInvertThreads = 64;
constexpr int kInvertRowsPerBlock = 1024;
constexpr int kSlotsInFlight = 4;

__global__ __launch_bounds__(kInvertThreads) void invert_permutation(
    const std::int64_t* __restrict__ sorted_row_id, std::int32_t* __restrict__ inverse,
    std::int64_t rows) {
  const std::int64_t first = std::int64_t{blockIdx.x} * kInvertRowsPerBlock;
  const std::int64_t end = min(first + kInvertRowsPerBlock, rows);
#pragma unroll 4
  for (std::int64_t row = first + threadIdx.x; row < end; row += kInvertThreads) {
    inverse[sorted_row_id[row]] = row;
  }
}

template <class T, bool kVector>
__global__ __launch_bounds__(kMaxRowThreads) void sum_slot_gradients(
    const T* __restrict__ grad_permuted, const std::int32_t* __restrict__ inverse,
    T* __restrict__ grad_x, RoutedRows p, int tile_rows) {
  extern __shared__ std::int32_t row_of_slot[];

  const std::int64_t first_token = grid_row() * tile_rows;
  const int tokens = min(p.tokens - first_token, std::int64_t{tile_rows});
  const int top_k = p.top_k;
  const int threads = blockDim.x * blockDim.y;
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < tokens * top_k; i += threads) {
    row_of_slot[i] = inverse[first_token * top_k + i];
  }
  __syncthreads();

  const int column = strip_column();
  const int remaining = p.hidden - column;
  if (remaining <= 0) return;
  for (int i = threadIdx.y; i < tokens; i += blockDim.y) {
    Strip<T> sum{};
    for (int slot = 0; slot < top_k; slot += kSlotsInFlight) {
      // A missing row stays +0, which changes nothing: a sum that starts at +0 is never -0.
      Strip<T> terms[kSlotsInFlight]{};
#pragma unroll
      for (int j = 0; j < kSlotsInFlight; ++j) {
        const std::int32_t row = slot + j < top_k ? row_of_slot[i * top_k + slot + j] : -1;
        if (row < 0) continue;
        const std::int64_t read_offset = row * p.hidden;
        terms[j] = load_strip<kVector>(grad_permuted + read_offset + column, remaining);
      }
#pragma unroll
      for (const Strip<T>& term : terms) {
#pragma unroll
        for (int c = 0; c < kStripWidth; ++c) {
          sum.at[c] = narrow<T>(widen(sum.at[c]) + widen(term.at[c]));
        }
      }
    }
    const std::int64_t store_offset = (first_token + i) * p.hidden;
    store_strip<kVector>(grad_x + store_offset + column, sum, remaining);
  }
}

}  // namespace

hipError_t moe_permute_bwd(const RoutedRows& problem, const RowTile& tile,
                           const void* grad_permuted, const std::int64_t* sorted_row_id,
                           std::int32_t* inverse, void* grad_x, hipStream_t stream) {
  if (!is_valid(problem)) return hipErrorInvalidValue;
  if (!is_supported(tile, 64)) return hipErrorNotSupported;
  if (problem.tokens == 0) return hipSuccess;

  const std::int64_t slots = problem.tokens * problem.top_k;
  if (problem.rows < slots) {
    const hipError_t status = hipMemsetAsync(inverse, 0xFF, slots * sizeof(*inverse), stream);
    if (status != hipSuccess) return status;
  }
  if (problem.rows > 0) {
    const unsigned blocks = ceil_div(problem.rows, kInvertRowsPerBlock);
    invert_permutation<<<blocks, kInvertThreads, 0, stream>>>(sorted_row_id, inverse, problem.rows);
  }

  const TileLaunch launch = tile_launch(tile, problem.tokens, problem.hidden);
  const std::size_t shared_bytes = launch.tile_rows * problem.top_k * sizeof(std::int32_t);
  const auto run = [&](auto element, auto vector) {
    using T = decltype(element);
    sum_slot_gradients<T, decltype(vector)::value>
        <<<launch.grid, launch.block, shared_bytes, stream>>>(static_cast<const T*>(grad_permuted),
                                                              inverse, static_cast<T*>(grad_x),
                                                              problem, launch.tile_rows);
  };
  with_strip_type(problem, run, grad_permuted, grad_x);
  return hipGetLastError();
}

}  // namespace kernels
