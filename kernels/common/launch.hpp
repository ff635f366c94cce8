// Arithmetic for sizing and indexing grids.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

namespace kernels {

__host__ __device__ constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t step) {
  return (n + step - 1) / step;
}

__host__ __device__ constexpr std::int64_t round_up(std::int64_t n, std::int64_t step) {
  return ceil_div(n, step) * step;
}

constexpr bool is_power_of_two(std::int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

__host__ __device__ inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

/// A grid of at least `rows` rows of blocks. NVIDIA allows 65535 along y, so they spill into z, and
/// the kernel must skip the few rows that this adds at the end.
inline dim3 tall_grid(std::int64_t columns, std::int64_t rows) {
  const std::int64_t layers = ceil_div(rows, 65535);
  return {static_cast<unsigned>(columns), static_cast<unsigned>(ceil_div(rows, layers)),
          static_cast<unsigned>(layers)};
}

/// This block's row of a tall_grid.
__device__ inline std::int64_t grid_row() {
  return std::int64_t{blockIdx.z} * gridDim.y + blockIdx.y;
}

}  // namespace kernels
