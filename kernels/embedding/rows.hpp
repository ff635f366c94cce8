// Finding a table's rows, and decoding them a 4-byte word at a time.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#include "kernels/common/float16.hpp"
#include "kernels/embedding/nbit_embedding_bag.hpp"

namespace kernels {

struct TableView {
  std::int64_t first_byte;
  std::int32_t stride;
  std::int32_t dim;
  std::int32_t out_column;
  std::int16_t number;
  RowType type;
};

/// Small enough to travel in the kernel's arguments.
struct TableViews {
  TableView at[kMaxTables];
  int count;
};

__host__ __device__ constexpr int values_per_word(RowType type) {
  switch (type) {
    case RowType::fp32: return 1;
    case RowType::fp16: return 2;
    case RowType::int4: return 8;
    case RowType::int2: return 16;
    default: return 4;
  }
}

/// Integer rows begin with a word that holds an fp16 scale and an fp16 bias.
__host__ __device__ constexpr int header_words(RowType type) { return type >= RowType::int8; }

/// An entry of `indices` or `offsets`.
__device__ inline std::int64_t load_index(const BagLookup& lookup, const void* array,
                                          std::int64_t i) {
  return lookup.wide_indices ? static_cast<const std::int64_t*>(array)[i]
                             : static_cast<const std::int32_t*>(array)[i];
}

/// code * scale + bias in fp16, rounded once, for the code at `bit` of each half of `word`.
template <int kBits>
__device__ inline float2 dequantize_pair(std::uint32_t word, int bit, std::uint32_t header) {
  constexpr std::uint32_t kMask = ((1u << kBits) - 1) * 0x10001;
#ifdef __HIP_PLATFORM_NVIDIA__
  // Bit `place` of the fp16 number 2^(10 - place) is worth 1, so a code that is left there needs
  // neither a conversion nor a shift of its own. The lop3 is (a & b) | c.
  const int place = bit % 8;
  const std::uint32_t power = 0x64006400 - place * 0x04000400;
  std::uint32_t pair;
  asm("lop3.b32 %0, %1, %2, %3, 0xEA;"
      : "=r"(pair)
      : "r"(word >> (bit - place)), "r"(kMask << place), "r"(power));
  asm("sub.rn.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(power));
  asm("fma.rn.f16x2 %0, %0, %1, %2;"
      : "+r"(pair)
      : "r"(__byte_perm(header, 0, 0x1010)), "r"(__byte_perm(header, 0, 0x3232)));
  return {widen(Half{static_cast<std::uint16_t>(pair)}),
          widen(Half{static_cast<std::uint16_t>(pair >> 16)})};
#else
  const std::uint32_t codes = word >> bit & kMask;
  const auto scale = bit_cast<_Float16>(static_cast<std::uint16_t>(header));
  const auto bias = bit_cast<_Float16>(static_cast<std::uint16_t>(header >> 16));
  return {static_cast<float>(__builtin_fmaf16(static_cast<_Float16>(codes & 0xFFFF), scale, bias)),
          static_cast<float>(__builtin_fmaf16(static_cast<_Float16>(codes >> 16), scale, bias))};
#endif
}

template <RowType kType>
struct WordValues {
  static constexpr int kCount = values_per_word(kType);

  /// The column of the first value in word `word` of a row. Negative for the header.
  __device__ static int first_column(int word) { return (word - header_words(kType)) * kCount; }

  float at[kCount];
};

template <RowType kType>
__device__ inline WordValues<kType> decode_word(std::uint32_t word, std::uint32_t header,
                                                const BagLookup& lookup) {
  constexpr int kCount = WordValues<kType>::kCount;
  WordValues<kType> values;
  if constexpr (kType == RowType::fp32) {
    values.at[0] = __uint_as_float(word);
  } else if constexpr (kType == RowType::fp16) {
    values.at[0] = widen(Half{static_cast<std::uint16_t>(word)});
    values.at[1] = widen(Half{static_cast<std::uint16_t>(word >> 16)});
  } else if constexpr (kType == RowType::fp8) {
    // With its exponent in fp32's field, a code is off by a power of two alone, subnormals too.
    const float rebias = __uint_as_float(static_cast<std::uint32_t>(254 - lookup.fp8_bias) << 23);
    const int shift = 16 + lookup.fp8_exponent_bits;
    const std::uint32_t fields = 0x80000000 | 0x7Fu << shift;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const auto sign_extended = static_cast<std::uint32_t>(
          bit_cast<std::int8_t>(static_cast<std::uint8_t>(word >> 8 * i)));
      values.at[i] = __uint_as_float(sign_extended << shift & fields) * rebias;
    }
  } else {
    constexpr int kBits = 32 / kCount;
#pragma unroll
    for (int i = 0; i < kCount / 2; ++i) {
      const float2 pair = dequantize_pair<kBits>(word, kBits * i, header);
      values.at[i] = pair.x;
      values.at[i + kCount / 2] = pair.y;
    }
  }
  return values;
}

}  // namespace kernels
