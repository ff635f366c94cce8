// A piece is 8 consecutive elements of a row: the unit that the GEMMs load, decode and stage.
#pragma once

#include "kernels/common/buffer.hpp"
#include "kernels/gemm/operands.hpp"

namespace kernels {

constexpr int kPieceElements = 8;

/// Narrow encodings fill only the first words.
struct alignas(16) Piece {
  std::uint32_t word[4];
};

__host__ __device__ constexpr int bits_of(Encoding encoding) {
  return encoding <= Encoding::fp16 ? 16 : encoding <= Encoding::int8 ? 8 : 4;
}

__device__ inline Piece load_piece(const Buffer& buffer, Encoding encoding, std::uint32_t offset) {
  if (bits_of(encoding) == 4) return {{load<std::uint32_t>(buffer, offset)}};
  if (bits_of(encoding) == 8) {
    const auto words = load<uint2>(buffer, offset);
    return {{words.x, words.y}};
  }
  return bit_cast<Piece>(load<uint4>(buffer, offset));
}

/// Byte j of an int4 piece holds elements j and j + 4.
__device__ inline Piece int4_to_int8(const Piece& piece) {
  const auto sign_extend = [](std::uint32_t nibbles) {
    return nibbles | (nibbles & 0x08080808) * 0x1E;
  };
  return {{sign_extend(piece.word[0] & 0x0F0F0F0F), sign_extend(piece.word[0] >> 4 & 0x0F0F0F0F)}};
}

/// A sign and a magnitude whose low kMantissaBits are the mantissa.
template <int kMantissaBits>
__device__ inline float small_float(bool negative, std::uint32_t magnitude, int bias) {
  const float value =
      magnitude < (1 << kMantissaBits)
          ? magnitude * __uint_as_float((128 - bias - kMantissaBits) << 23)
          : __uint_as_float((magnitude << (23 - kMantissaBits)) + ((127 - bias) << 23));
  return negative ? -value : value;
}

/// bf16 holds every value of the narrow encodings, so dropping the low half loses nothing.
template <class Element>
__device__ inline Piece bf16_piece(Element element) {
  Piece piece;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    piece.word[i] =
        __float_as_uint(element(2 * i)) >> 16 | (__float_as_uint(element(2 * i + 1)) & 0xFFFF0000);
  }
  return piece;
}

/// Decodes for a core that cannot take `from`. Then `to` is bf16, or int8 for int4.
__device__ inline Piece recode(Piece piece, Encoding from, Encoding to) {
  if (from == to) return piece;
  if (from == Encoding::int4) piece = int4_to_int8(piece);
  if (to == Encoding::int8) return piece;

  const auto byte = [&](int i) { return piece.word[i / 4] >> (i % 4 * 8) & 0xFF; };
  if (from == Encoding::fp4) {
    return bf16_piece([&](int i) {
      const std::uint32_t code = piece.word[0] >> (4 * i);
      return small_float<1>(code & 8, code & 7, 1);
    });
  }
  if (from == Encoding::int8 || from == Encoding::int4) {
    return bf16_piece([&](int i) { return static_cast<float>(static_cast<std::int8_t>(byte(i))); });
  }
  const bool fnuz = from == Encoding::e4m3fnuz;
  return bf16_piece([&](int i) {
    const std::uint32_t magnitude = byte(i) & 0x7F;
    const bool is_nan = fnuz ? byte(i) == 0x80 : magnitude == 0x7F;
    return is_nan ? NAN : small_float<3>(byte(i) & 0x80, magnitude, fnuz ? 8 : 7);
  });
}

}  // namespace kernels
