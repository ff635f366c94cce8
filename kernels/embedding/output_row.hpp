// Writing one table's part of one output row, in any of the output types.
#pragma once

#include "kernels/common/launch.hpp"
#include "kernels/common/wave.hpp"
#include "kernels/embedding/rows.hpp"

namespace kernels {

/// int8 output follows each row's codes with its fp32 scale and minimum.
constexpr int kInt8TrailerBytes = 8;

class OutputRow {
 public:
  __device__ explicit OutputRow(int dim) : dim_(dim), low_(INFINITY), high_(-INFINITY) {}

  /// int8 output takes its range from the row's finite values. Every one of them must be seen here,
  /// and then shared by its lanes, before the first is stored.
  template <class Values>
  __device__ void see(const Values& values, int column) {
#pragma unroll
    for (int i = 0; i < Values::kCount; ++i) {
      if (!holds(column + i) || !isfinite(values.at[i])) continue;
      low_ = fminf(low_, values.at[i]);
      high_ = fmaxf(high_, values.at[i]);
    }
  }

  __device__ void share_range(int lanes) {
    low_ = -wave_max(-low_, lanes);
    high_ = wave_max(high_, lanes);
  }

  /// `first` is the row's first element in `lookup.out`.
  template <class Values>
  __device__ void store(const BagLookup& lookup, std::int64_t first, const Values& values,
                        int column) const {
    if (!holds(column)) return;
    switch (lookup.output) {
      case BagOutput::fp32: return store_as<float>(lookup.out, first, values, column);
      case BagOutput::fp16: return store_as<Half>(lookup.out, first, values, column);
      case BagOutput::bf16: return store_as<BFloat16>(lookup.out, first, values, column);
      case BagOutput::int8:
        return store_codes(static_cast<std::uint8_t*>(lookup.out) + first, values, column);
    }
  }

 private:
  /// A header's columns are negative.
  __device__ bool holds(int column) const {
    return static_cast<unsigned>(column) < static_cast<unsigned>(dim_);
  }

  template <class T, class Values>
  __device__ void store_as(void* out, std::int64_t first, const Values& values, int column) const {
    constexpr std::size_t kBytes = sizeof(T) * Values::kCount;
    struct alignas(kBytes < 16 ? kBytes : 16) Vector {
      T at[Values::kCount];
    } vector;
#pragma unroll
    for (int i = 0; i < Values::kCount; ++i) vector.at[i] = narrow<T>(values.at[i]);

    T* to = static_cast<T*>(out) + first + column;
    if constexpr (Values::kCount > 1) {
      if (column + Values::kCount > dim_ || !is_aligned(to, alignof(Vector))) {
#pragma unroll
        for (int i = 0; i < Values::kCount; ++i) {
          if (column + i < dim_) to[i] = vector.at[i];
        }
        return;
      }
    }
    *reinterpret_cast<Vector*>(to) = vector;
  }

  template <class Values>
  __device__ void store_codes(std::uint8_t* row, const Values& values, int column) const {
    // Adding +0 settles which zero it is; fminf and fmaxf may return either.
    const bool has_range = low_ <= high_;
    const float low = has_range ? low_ + 0.0f : 0.0f;
    const float scale = has_range ? (high_ + 0.0f - low) / 255.0f : 0.0f;
    const float inverse = 255.0f / (255.0f * scale + 1e-8f);
#pragma unroll
    for (int i = 0; i < Values::kCount; ++i) {
      const float code = rintf((values.at[i] - low) * inverse);
      if (column + i < dim_) row[column + i] = code > 0 ? static_cast<int>(fminf(code, 255)) : 0;
    }
    if (column != 0) return;
    const std::uint64_t trailer =
        std::uint64_t{__float_as_uint(low)} << 32 | __float_as_uint(scale);
    for (int i = 0; i < kInt8TrailerBytes; ++i) row[dim_ + i] = trailer >> (8 * i);
  }

  int dim_;
  float low_, high_;
};

}  // namespace kernels
