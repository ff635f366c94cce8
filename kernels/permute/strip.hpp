// How the permutation kernels divide a row: every thread owns a strip of consecutive columns.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/common/float16.hpp"
#include "kernels/common/launch.hpp"
#include "kernels/permute/routed_rows.hpp"

namespace kernels {

constexpr int kStripWidth = 8;
constexpr int kMinRowThreads = 64;  // A whole wave at either width.
constexpr int kMaxRowThreads = 256;

template <class T>
struct alignas(16) Strip {
  T at[kStripWidth];
};

/// With kVector, every strip is whole and aligned. Otherwise those past `remaining` read as +0.
template <bool kVector, class T>
__device__ inline Strip<T> load_strip(const T* from, int remaining) {
  Strip<T> strip{};
  if constexpr (kVector) {
    strip = *reinterpret_cast<const Strip<T>*>(from);
  } else {
#pragma unroll
    for (int i = 0; i < kStripWidth; ++i) {
      if (i < remaining) strip.at[i] = from[i];
    }
  }
  return strip;
}

template <bool kVector, class T>
__device__ inline void store_strip(T* to, const Strip<T>& strip, int remaining) {
  if constexpr (kVector) {
    *reinterpret_cast<Strip<T>*>(to) = strip;
  } else {
#pragma unroll
    for (int i = 0; i < kStripWidth; ++i) {
      if (i < remaining) to[i] = strip.at[i];
    }
  }
}

/// The first column of this thread's strip, in a launch shaped by tile_launch.
__device__ inline int strip_column() {
  return (blockIdx.x * blockDim.x + threadIdx.x) * kStripWidth;
}

inline bool is_valid(const RoutedRows& p) {
  return p.tokens >= 0 && p.top_k >= 1 && p.top_k <= 32 && p.tokens <= INT32_MAX / p.top_k &&
         p.hidden >= 1 && p.hidden <= (1 << 24) && p.rows >= 0 && p.rows <= p.tokens * p.top_k;
}

inline bool is_supported(const RowTile& tile, std::int64_t max_rows) {
  return is_power_of_two(tile.rows) && tile.rows <= max_rows && is_power_of_two(tile.columns) &&
         tile.columns >= kStripWidth && tile.columns <= kStripWidth * kMaxRowThreads;
}

/// Threads across a tile. A tile far wider than the row is narrowed, so that they do not idle.
inline unsigned strips_across(std::int64_t tile_columns, std::int64_t hidden) {
  while (tile_columns > kStripWidth && tile_columns / 2 >= hidden) tile_columns /= 2;
  return tile_columns / kStripWidth;
}

struct TileLaunch {
  dim3 grid, block;
  int tile_rows;
};

/// A block per tile of a [rows, hidden] output, with x across the columns. A tile too small for a
/// wave grows, as far as the output has room.
inline TileLaunch tile_launch(const RowTile& tile, std::int64_t rows, std::int64_t hidden) {
  unsigned across = strips_across(tile.columns, hidden);
  const int tile_rows = std::min(std::max<std::int64_t>(tile.rows, kMinRowThreads / across), rows);
  while (2 * across * tile_rows <= kMinRowThreads && across * kStripWidth < hidden) across *= 2;
  return {tall_grid(ceil_div(hidden, across * kStripWidth), ceil_div(rows, tile_rows)),
          dim3(across, std::min<unsigned>(tile_rows, kMaxRowThreads / across)), tile_rows};
}

/// Calls `body` with a value of the storage type and, as a constant, whether strips are vectors.
template <class Body, class... Pointers>
void with_strip_type(const RoutedRows& p, Body body, Pointers... arrays) {
  const bool vector = p.hidden % kStripWidth == 0 && (is_aligned(arrays, 16) && ...);
  with_float_type(p.type, [&](auto element) {
    if (vector) return body(element, std::true_type{});
    return body(element, std::false_type{});
  });
}

}  // namespace kernels
