// The operands of a GEMM as its kernel sees them, and where each of their elements lies.
#pragma once

#include "kernels/common/launch.hpp"
#include "kernels/gemm/pieces.hpp"

namespace kernels {

constexpr int kScaleBlock = 128;
constexpr int kMxBlock = 32;

struct Product {
  Buffer activations, weights, activation_scales, weight_scales, bias;
  GemmTypes types;
  bool preshuffled;
  std::uint32_t activation_rows;
  std::uint32_t depth;
  int tile_depth;

  __device__ std::uint32_t activation_offset(std::uint32_t row, std::uint32_t k) const {
    const int bits = bits_of(types.activations);
    return row * (depth * bits / 8) + k * bits / 8;
  }

  /// Preshuffled, 16 rows take turns with 16 bytes each. int4 was shuffled before it was packed.
  __device__ std::uint32_t weight_offset(std::uint32_t row, std::uint32_t k) const {
    const std::uint32_t row_bytes = depth * bits_of(types.weights) / 8;
    const std::uint32_t byte = k * bits_of(types.weights) / 8;
    if (!preshuffled) return row * row_bytes + byte;
    const std::uint32_t turn = types.weights == Encoding::int4 ? 8 : 16;
    const std::uint32_t within_turn = byte & (turn - 1);
    return row / 16 * 16 * row_bytes + (byte - within_turn) * 16 + row % 16 * turn + within_turn;
  }

  /// With block or mx scaling, the factors of the block of depth that holds `k`.
  __device__ float activation_scale(std::uint32_t row, std::uint32_t k) const {
    if (types.scaling == Scaling::mx) return mx_scale(activation_scales, row, k);
    return load<float>(activation_scales, 4 * (k / kScaleBlock * activation_rows + row));
  }

  __device__ float weight_scale(std::uint32_t row, std::uint32_t k) const {
    if (types.scaling == Scaling::mx) return mx_scale(weight_scales, row, k);
    return load<float>(weight_scales,
                       4 * (row / kScaleBlock * (depth / kScaleBlock) + k / kScaleBlock));
  }

 private:
  __device__ float mx_scale(const Buffer& scales, std::uint32_t row, std::uint32_t k) const {
    const std::uint32_t block = k / kMxBlock;
    const std::uint32_t tile = row / 32 * ((depth + 255) / 256) + block / 8;
    const std::uint32_t code = load<std::uint8_t>(
        scales, tile * 256 + block % 4 * 64 + row % 16 * 4 + block / 4 % 2 * 2 + row / 16 % 2);
    return code == 0xFF ? NAN : code == 0 ? 0x1p-127f : __uint_as_float(code << 23);
  }
};

inline std::int64_t matrix_bytes(Encoding encoding, std::int64_t rows, std::int64_t depth) {
  return rows * depth * bits_of(encoding) / 8;
}

/// With block scaling, `rows_per_scale` rows share a factor.
inline std::int64_t scale_bytes(Scaling scaling, std::int64_t rows, std::int64_t depth,
                                std::int64_t rows_per_scale) {
  switch (scaling) {
    case Scaling::row: return 4 * rows;
    case Scaling::block: return 4 * (rows / rows_per_scale) * (depth / kScaleBlock);
    case Scaling::mx: return round_up(rows, 32) * round_up(depth / kMxBlock, 8);
    default: return 0;
  }
}

inline bool is_valid(const GemmTypes& types) {
  const Encoding a = types.activations;
  if ((types.weights == Encoding::fp4) != (types.scaling == Scaling::mx)) return false;
  if (types.weights == Encoding::fp4) return a == Encoding::fp4 || a == Encoding::e4m3fn;
  if (types.scaling == Scaling::block && a != Encoding::e4m3fn && a != Encoding::e4m3fnuz) {
    return false;
  }
  if (types.weights == Encoding::int4) return a == Encoding::int8 || a == Encoding::bf16;
  return types.weights == a;
}

/// `columns` is the width of the output, whose weight rows are whole panels and scale blocks.
inline bool is_valid(const GemmTypes& types, const GemmOperands& in, std::int64_t columns) {
  const std::int64_t step = types.scaling == Scaling::block ? kScaleBlock : 64;
  const auto fits = [&](Encoding encoding, std::int64_t rows) {
    return rows >= 0 && rows <= INT32_MAX &&
           matrix_bytes(encoding, rows, in.depth) <= kMaxBufferBytes;
  };
  return is_valid(types) && columns > 0 && columns % step == 0 && in.depth > 0 &&
         in.depth % step == 0 && in.depth <= 65536 && fits(types.activations, in.activation_rows) &&
         fits(types.weights, in.weight_rows) && is_aligned(in.activations, 16) &&
         is_aligned(in.weights, 16);
}

inline Product make_product(const GemmTypes& types, const GemmOperands& in, int tile_depth,
                            bool preshuffled) {
  return {{in.activations, matrix_bytes(types.activations, in.activation_rows, in.depth)},
          {in.weights, matrix_bytes(types.weights, in.weight_rows, in.depth)},
          {in.activation_scales, scale_bytes(types.scaling, in.activation_rows, in.depth, 1)},
          {in.weight_scales, scale_bytes(types.scaling, in.weight_rows, in.depth, kScaleBlock)},
          {in.bias, 4 * in.weight_rows},
          types,
          preshuffled,
          static_cast<std::uint32_t>(in.activation_rows),
          static_cast<std::uint32_t>(in.depth),
          tile_depth};
}

}  // namespace kernels
