// The floating-point formats of 16 bits and fewer, held as bits.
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

/// How a format of up to 8 bits spends its codes.
struct SmallLayout {
  enum Specials {
    fnuz,      ///< The code of -0 is the only NaN.
    nan_only,  ///< The highest code of each sign is NaN.
    ieee,      ///< The highest exponent is for infinity and NaN.
    none,
  };
  int mantissa_bits, bias;
  Specials specials;
  float largest;
};

constexpr SmallLayout layout_of(Format format) {
  switch (format) {
    case Format::fp8: return {3, 8, SmallLayout::fnuz, 240};
    case Format::bf8: return {2, 16, SmallLayout::fnuz, 57344};
    case Format::e4m3: return {3, 7, SmallLayout::nan_only, 448};
    case Format::e5m2: return {2, 15, SmallLayout::ieee, 57344};
    case Format::e2m3: return {3, 1, SmallLayout::none, 7.5};
    case Format::e3m2: return {2, 3, SmallLayout::none, 28};
    default: return {1, 1, SmallLayout::none, 6};
  }
}

template <Format kFormat>
struct SmallFloat {
  static constexpr SmallLayout kLayout = layout_of(kFormat);
  static constexpr int kMantissa = kLayout.mantissa_bits;
  static constexpr int kBias = kLayout.bias;
  static constexpr u32 kSign = 1U << (bits_of(kFormat) - 1);
  static constexpr float kSmallest = 1.0F / (1 << (kBias + kMantissa - 1));
  static constexpr float kSmallestNormal = kSmallest * (1 << kMantissa);
  static constexpr u32 kLargestCode =
      (std::bit_cast<u32>(kLayout.largest) >> (23 - kMantissa)) - ((127 - kBias) << kMantissa);

  /// Bits above the code's are ignored.
  static float decode(u32 code) {
    const u32 rest = code % kSign;
    float magnitude = rest >> kMantissa
                          ? std::bit_cast<float>((rest << (23 - kMantissa)) + ((127 - kBias) << 23))
                          : static_cast<float>(static_cast<int>(rest)) * kSmallest;
    if (kLayout.specials == SmallLayout::fnuz && code % (2 * kSign) == kSign) return NAN;
    if (rest > kLargestCode) {
      magnitude =
          kLayout.specials == SmallLayout::ieee && rest == kLargestCode + 1 ? INFINITY : NAN;
    }
    return std::bit_cast<float>(std::bit_cast<u32>(magnitude) | (code & kSign ? 1U << 31 : 0));
  }

  /// To nearest even. What is too large becomes infinity if there is one, or else NaN if there is
  /// one, or else the largest number.
  static u32 encode(float x) {
    constexpr int kDropped = 23 - kMantissa;
    const u32 bits = std::bit_cast<u32>(std::fabs(x));
    const u32 rounded = (bits + (1 << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >> kDropped;
    const u32 code = std::fabs(x) < kSmallestNormal
                         ? static_cast<int>(std::rint(std::fabs(x) / kSmallest))
                         : rounded - ((127 - kBias) << kMantissa);
    const u32 sign = std::signbit(x) ? kSign : 0;
    switch (kLayout.specials) {
      case SmallLayout::fnuz: return code > kLargestCode ? kSign : code == 0 ? 0 : code | sign;
      case SmallLayout::none: return std::min(code, kLargestCode) | sign;
      default: return (std::isnan(x) ? kSign - 1 : std::min(code, kLargestCode + 1)) | sign;
    }
  }

  /// Stochastic rounding: `random` / 2^32 of a step is added to the magnitude, which is then cut.
  static u32 encode_randomly(float x, u32 random) {
    const float power = std::bit_cast<float>(std::bit_cast<u32>(x) & 0x7F800000);
    const double step = std::max(power / (1 << kMantissa), kSmallest);
    const double steps = std::floor(std::fabs(x) / step + random * 0x1p-32);
    return encode(std::isfinite(x) ? std::copysign(static_cast<float>(steps * step), x) : x);
  }
};

/// Calls `visit` with the SmallFloat of a format that is known only at run time.
auto with_small_float(Format format, auto visit) {
  switch (format) {
    case Format::fp8: return visit(SmallFloat<Format::fp8>{});
    case Format::bf8: return visit(SmallFloat<Format::bf8>{});
    case Format::e4m3: return visit(SmallFloat<Format::e4m3>{});
    case Format::e5m2: return visit(SmallFloat<Format::e5m2>{});
    case Format::e2m3: return visit(SmallFloat<Format::e2m3>{});
    case Format::e3m2: return visit(SmallFloat<Format::e3m2>{});
    default: return visit(SmallFloat<Format::e2m1>{});
  }
}

}  // namespace hipemu
