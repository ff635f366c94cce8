// The 16-bit and 8-bit floating-point formats, held as bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "executor/lanes.hpp"

namespace hipemu {

inline float from_half(u32 bits) { return std::bit_cast<_Float16>(static_cast<u16>(bits)); }
inline u32 to_half(float x) { return std::bit_cast<u16>(static_cast<_Float16>(x)); }

inline u32 to_half_toward_zero(float x) {
  const u32 nearest = to_half(x);
  return nearest - (std::fabs(from_half(nearest)) > std::fabs(x));
}

inline float from_bfloat(u32 bits) { return std::bit_cast<float>(bits << 16); }

inline u32 to_bfloat(float x) {
  const u32 bits = std::bit_cast<u32>(x);
  return std::isnan(x) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

/// Rounds to odd, so that rounding again to 16 bits gives what rounding once would have.
inline float sticky_float(double x) {
  const float nearest = static_cast<float>(x);
  const bool inexact = nearest < x || nearest > x;
  const u32 toward_zero = std::bit_cast<u32>(nearest) - (std::fabs(nearest) > std::fabs(x));
  return std::bit_cast<float>(toward_zero | inexact);
}

/// gfx942's 8-bit formats have no infinity and no -0, and 0x80 is their only NaN.
template <Format kFormat>
struct Fnuz {
  static constexpr int kMantissa = kFormat == Format::fp8 ? 3 : 2;
  static constexpr int kBias = kFormat == Format::fp8 ? 8 : 16;
  static constexpr float kSmallest = 1.0F / (1 << (kBias + kMantissa - 1));

  static float decode(u32 code) {
    const u32 rest = code & 0x7F;
    const float magnitude =
        rest >> kMantissa ? std::bit_cast<float>((rest << (23 - kMantissa)) + ((127 - kBias) << 23))
                          : static_cast<float>(static_cast<int>(rest)) * kSmallest;
    const float value = std::bit_cast<float>(std::bit_cast<u32>(magnitude) | (code & 0x80) << 24);
    return (code & 0xFF) == 0x80 ? std::numeric_limits<float>::quiet_NaN() : value;
  }

  /// To nearest even. What is too large becomes NaN.
  static u32 encode(float x) {
    constexpr int kDropped = 23 - kMantissa;
    constexpr float kSmallestNormal = kSmallest * (1 << kMantissa);
    const u32 bits = std::bit_cast<u32>(std::fabs(x));
    const u32 rounded = (bits + (1 << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >> kDropped;
    const u32 code = std::fabs(x) < kSmallestNormal
                         ? static_cast<int>(std::rint(std::fabs(x) / kSmallest))
                         : rounded - ((127 - kBias) << kMantissa);
    return code > 0x7F ? 0x80 : code == 0 ? 0 : code | (std::signbit(x) ? 0x80 : 0);
  }

  /// Stochastic rounding: `random` / 2^32 of a step is added to the magnitude, which is then cut.
  static u32 encode_randomly(float x, u32 random) {
    const float power = std::bit_cast<float>(std::bit_cast<u32>(x) & 0x7F800000);
    const double step = std::max(power / (1 << kMantissa), kSmallest);
    const double steps = std::floor(std::fabs(x) / step + random * 0x1p-32);
    return encode(std::isfinite(x) ? std::copysign(static_cast<float>(steps * step), x) : x);
  }
};

}  // namespace hipemu
