// A GEMM's output, reached a pair of adjacent columns at a time.
#pragma once

#include "kernels/common/buffer.hpp"
#include "kernels/common/launch.hpp"

namespace kernels {

class Output {
 public:
  Output(void* data, FloatType type, std::int64_t rows, std::int64_t columns)
      : buffer_(data, rows * columns * size_of(type)), type_(type), columns_(columns) {}

  static bool is_valid(const void* data, FloatType type, std::int64_t rows, std::int64_t columns) {
    return is_aligned(data, 2 * size_of(type)) && rows <= kMaxBufferBytes / size_of(type) / columns;
  }

  __device__ FloatType type() const { return type_; }
  __device__ int columns() const { return columns_; }

  __device__ float2 get(int row, int column) const {
    if (type_ == FloatType::fp32) return load<float2>(buffer_, offset(row, column));
    return unpack(load<unsigned>(buffer_, offset(row, column)));
  }

  __device__ void set(int row, int column, float first, float second) const {
    if (type_ == FloatType::fp32) {
      store(buffer_, offset(row, column), make_float2(first, second));
    } else {
      store(buffer_, offset(row, column), pack(first, second));
    }
  }

  /// Rounds the terms to the output's type, and adds them in that type.
  __device__ void add_atomically(int row, int column, float first, float second) const {
    const std::uint32_t at = offset(row, column);
    if (type_ == FloatType::fp32) {
      add_float(at, first);
      add_float(at + 4, second);
      return;
    }
    const unsigned terms = pack(first, second);
#if defined(KERNELS_BUFFER_RESOURCES) && \
    (defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__))
    if (type_ == FloatType::fp16) {
      buffer_fadd(bit_cast<HalfPair>(terms), resource_of(buffer_), at, 0, 0);
      return;
    }
#endif
    atomic_update(buffer_, at, [&](unsigned sums) {
      return pack(unpack(sums).x + unpack(terms).x, unpack(sums).y + unpack(terms).y);
    });
  }

 private:
  __device__ std::uint32_t offset(std::uint32_t row, std::uint32_t column) const {
    return (row * columns_ + column) * (type_ == FloatType::fp32 ? 4 : 2);
  }

  __device__ unsigned pack(float first, float second) const {
    if (type_ == FloatType::fp16) {
      return narrow<Half>(first).bits | unsigned{narrow<Half>(second).bits} << 16;
    }
    return narrow<BFloat16>(first).bits | unsigned{narrow<BFloat16>(second).bits} << 16;
  }

  __device__ float2 unpack(unsigned pair) const {
    const auto first = static_cast<std::uint16_t>(pair);
    const auto second = static_cast<std::uint16_t>(pair >> 16);
    if (type_ == FloatType::fp16) return make_float2(widen(Half{first}), widen(Half{second}));
    return make_float2(widen(BFloat16{first}), widen(BFloat16{second}));
  }

  __device__ void add_float(std::uint32_t at, float term) const {
#if !defined(KERNELS_BUFFER_RESOURCES)
    if (buffer_.holds(at, 4)) atomicAdd(reinterpret_cast<float*>(buffer_.base + at), term);
#elif defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
    buffer_fadd(term, resource_of(buffer_), at, 0, 0);
#else
    atomic_update(buffer_, at,
                  [&](unsigned sum) { return __float_as_uint(__uint_as_float(sum) + term); });
#endif
  }

  Buffer buffer_;
  FloatType type_;
  std::uint32_t columns_;
};

}  // namespace kernels
