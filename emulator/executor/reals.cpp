// Floating-point arithmetic and conversions. Where the hardware approximates, this gives the host's
// nearly exact result.
#include <numbers>

#include "executor/handlers.hpp"
#include "executor/small_floats.hpp"

namespace hipemu {
namespace {

/// The first 1,201 bits of the fraction of 2/pi.
constexpr std::array<u64, 21> kTwoOverPi{
    0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
    0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
    0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B0000};

/// v_trig_preop_f64: the 53 bits of 2/pi that matter to a segment of the product with x.
double two_over_pi(double x, u32 segment) {
  const int exponent = std::bit_cast<u64>(x) >> 52 & 0x7FF;
  const int skipped = 53 * static_cast<int>(segment % 32) + std::max(exponent - 1077, 0);
  const std::size_t word = std::min(skipped / 64, 19);
  const auto pair = static_cast<unsigned __int128>(kTwoOverPi[word]) << 64 | kTwoOverPi[word + 1];
  const u64 bits = pair << skipped % 64 >> (128 - 53);
  return std::ldexp(static_cast<double>(bits), -53 - skipped + (exponent >= 1968 ? 128 : 0));
}

/// The bits of `classes` run: two NaNs, then from minus infinity up to plus infinity.
template <class Bits, int kWidth, int kMantissa>
u32 in_class(Bits x, u32 classes) {
  constexpr Bits kSign = Bits{1} << (kWidth - 1);
  constexpr Bits kNormal = Bits{1} << kMantissa;
  constexpr Bits kInfinity = kSign - kNormal;
  const Bits magnitude = x & (kSign - 1);
  const u32 rank = (magnitude != 0) + (magnitude >= kNormal) + (magnitude == kInfinity);
  const u32 quiet = (x & kNormal / 2) != 0;
  return classes >> (magnitude > kInfinity ? quiet : x & kSign ? 5 - rank : 6 + rank) & 1;
}

/// For an encoding that gives infinity or NaN on overflow.
template <auto kEncode, int kLargest, class T>
u32 clamped(T x) {
  return kEncode(std::isfinite(x) ? std::clamp<T>(x, -kLargest, kLargest) : x);
}

template <auto kEncode, int kLargest, class T = float>
void encode(Wave& wave, const Instruction& in) {
  (wave.saturates ? lanewise<clamped<kEncode, kLargest, T>> : lanewise<kEncode>)(wave, in);
}

template <class Small>
struct SmallConversions {
  static float limited(float x) {
    return std::isfinite(x) ? std::clamp(x, -Small::kLayout.largest, Small::kLayout.largest) : x;
  }
  static u32 saturated(float x) { return Small::encode(limited(x)); }
  static u32 saturated_randomly(float x, u32 random) {
    return Small::encode_randomly(limited(x), random);
  }
  static void to_nearest(Wave& wave, const Instruction& in) {
    (wave.saturates ? lanewise<saturated> : lanewise<Small::encode>)(wave, in);
  }
  static void randomly(Wave& wave, const Instruction& in) {
    (wave.saturates ? lanewise<saturated_randomly> : lanewise<Small::encode_randomly>)(wave, in);
  }
};

Handler small_float_handler(const Instruction& in) {
  return with_small_float(static_cast<Format>(in.imm), [&]<class Small>(Small) -> Handler {
    if (in.op == Op::from_small) return lanewise<Small::decode>;
    return in.b ? SmallConversions<Small>::randomly : SmallConversions<Small>::to_nearest;
  });
}

u32 flush(u32 bits) { return bits & 0x7F800000 ? bits : bits & 0x80000000; }

void saturate(Wave& wave, const Instruction& in) { wave.saturates = in.imm != 0; }

template <class T>
struct Real {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;

  static T add(T a, T b) { return a + b; }
  static T sub(T a, T b) { return a - b; }
  static T mul(T a, T b) { return a * b; }
  static T div(T a, T b) { return a / b; }
  static T fma(T a, T b, T c) { return std::fma(a, b, c); }
  // On the hardware -0 is less than +0.
  static T min(T a, T b) { return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b; }
  static T max(T a, T b) { return std::isnan(b) || a > b || (a == b && std::signbit(b)) ? a : b; }
  static T minimum(T a, T b) { return std::isunordered(a, b) ? a + b : min(a, b); }
  static T maximum(T a, T b) { return std::isunordered(a, b) ? a + b : max(a, b); }
  static u32 compare(T a, T b, Fixed f) {
    return (static_cast<u32>(f.imm) & (a == b ? 1 : a > b ? 2 : a < b ? 4 : 8)) != 0;
  }
  static T sqrt(T a) { return std::sqrt(a); }
  static T rsqrt(T a) { return 1 / std::sqrt(static_cast<double>(a)); }
  static T floor(T a) { return std::floor(a); }
  static T ceil(T a) { return std::ceil(a); }
  static T trunc(T a) { return std::trunc(a); }
  static T rint(T a) { return std::rint(a); }
  static T round(T a) { return std::round(a); }
  static T fract(T a) {
    return std::min(a - std::floor(a), 1 - std::numeric_limits<T>::epsilon() / 2);
  }

  static T ldexp(T a, int b) {
    if constexpr (sizeof(T) == 8) return std::ldexp(a, b);
    // In double the product is exact, and needs no library call.
    return a * std::bit_cast<double>(static_cast<u64>(std::clamp(b, -400, 400) + 1023) << 52);
  }
  static T mantissa(T a) {
    int unused = 0;
    return std::frexp(a, &unused);
  }
  static int exponent(T a) { return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0; }

  static T rem(T a, T b) { return std::fmod(a, b); }
  static T exp(T a, T) { return std::exp(a); }
  static T exp2(T a, T) { return std::exp2(a); }
  static T exp10(T a, T) { return std::pow(10.0, a); }
  static T log(T a, T) { return std::log(a); }
  static T log2(T a, T) { return std::log2(a); }
  static T log10(T a, T) { return std::log10(a); }
  static T sin(T a, T) { return std::sin(a); }
  static T cos(T a, T) { return std::cos(a); }
  static T sin_turns(T a, T) { return std::sin(2 * std::numbers::pi * std::remainder(a, 1)); }
  static T cos_turns(T a, T) { return std::cos(2 * std::numbers::pi * std::remainder(a, 1)); }

  template <Format kFormat>
  static u32 narrow(T a) {
    const float x = sizeof(T) == 4 ? a : sticky_float(a);
    return kFormat == Format::f16 ? to_half(x) : to_bfloat(x);
  }

  /// Saturates, and takes NaN to 0.
  template <class Integer>
  static Integer to_integer(T a) {
    using Limits = std::numeric_limits<Integer>;
    constexpr T kAbove = static_cast<T>(Integer{1} << (Limits::digits - 1)) * 2;
    if (a >= kAbove) return Limits::max();
    return std::isnan(a) ? 0 : static_cast<Integer>(std::max<T>(a, Limits::min()));
  }

  /// The hardware has no such instruction. AMD's back end converts each half of the result by
  /// itself, and for a float it converts the magnitude and puts the sign back afterwards.
  template <bool kSigned>
  static u64 to_long(T a) {
    constexpr bool kByMagnitude = kSigned && sizeof(T) == 4;
    const T whole = std::trunc(kByMagnitude ? std::fabs(a) : a);
    const T high = std::floor(whole * T{0x1p-32});
    const u32 top = kSigned && !kByMagnitude ? to_integer<int>(high) : to_integer<u32>(high);
    const u64 bits = u64{top} << 32 | to_integer<u32>(std::fma(high, T{-0x1p32}, whole));
    return kByMagnitude && std::signbit(a) ? -bits : bits;
  }

  static Handler handler(const Instruction& in) {
    const bool in_halves = in.out.wide() && !(in.flags & flag::saturates);
    switch (in.op) {
      case Op::fadd: return lanewise<add>;
      case Op::fsub: return lanewise<sub>;
      case Op::fmul: return lanewise<mul>;
      case Op::fdiv: return lanewise<div>;
      case Op::fma: return lanewise<fma>;
      case Op::fmin: return lanewise<min>;
      case Op::fmax: return lanewise<max>;
      case Op::fminimum: return lanewise<minimum>;
      case Op::fmaximum: return lanewise<maximum>;
      case Op::fcompare: return lanewise<compare>;
      case Op::fclass:
        return lanewise<in_class<Bits, 8 * sizeof(T), std::numeric_limits<T>::digits - 1>>;
      case Op::sqrt: return lanewise<sqrt>;
      case Op::rsqrt: return lanewise<rsqrt>;
      case Op::floor: return lanewise<floor>;
      case Op::ceil: return lanewise<ceil>;
      case Op::trunc: return lanewise<trunc>;
      case Op::rint: return lanewise<rint>;
      case Op::round: return lanewise<round>;
      case Op::fract: return lanewise<fract>;
      case Op::ldexp: return lanewise<ldexp>;
      case Op::mantissa: return lanewise<mantissa>;
      case Op::exponent: return lanewise<exponent>;
      case Op::frem: return on_active_lanes<T, rem>;
      case Op::exp: return on_active_lanes<T, exp>;
      case Op::exp2: return on_active_lanes<T, exp2>;
      case Op::exp10: return on_active_lanes<T, exp10>;
      case Op::log: return on_active_lanes<T, log>;
      case Op::log2: return on_active_lanes<T, log2>;
      case Op::log10: return on_active_lanes<T, log10>;
      case Op::sin: return on_active_lanes<T, sin>;
      case Op::cos: return on_active_lanes<T, cos>;
      case Op::sin_turns: return on_active_lanes<T, sin_turns>;
      case Op::cos_turns: return on_active_lanes<T, cos_turns>;
      case Op::to_half: return encode<narrow<Format::f16>, 65504, T>;
      case Op::to_bfloat: return lanewise<narrow<Format::bf16>>;
      case Op::to_signed:
        if (in_halves) return lanewise<to_long<true>>;
        return in.out.wide() ? lanewise<to_integer<std::int64_t>> : lanewise<to_integer<int>>;
      case Op::to_unsigned:
        if (in_halves) return lanewise<to_long<false>>;
        return in.out.wide() ? lanewise<to_integer<u64>> : lanewise<to_integer<u32>>;
      default: return nullptr;
    }
  }
};

template <class Out, class In>
Out cast(In a) {
  return static_cast<Out>(a);
}

template <class Narrow, class Wide>
Handler to_real(const Instruction& in) {
  if (in.a.wide())
    return in.out.wide() ? lanewise<cast<double, Wide>> : lanewise<cast<float, Wide>>;
  return in.out.wide() ? lanewise<cast<double, Narrow>> : lanewise<cast<float, Narrow>>;
}

}  // namespace

Handler real_handler(const Instruction& in) {
  if (in.op == Op::fclass && in.size == 16) return lanewise<in_class<u32, 16, 10>>;
  switch (in.op) {
    case Op::fresize: return to_real<float, double>(in);
    case Op::from_signed: return to_real<int, std::int64_t>(in);
    case Op::from_unsigned: return to_real<u32, u64>(in);
    case Op::from_half: return lanewise<from_half>;
    case Op::to_half_toward_zero: return lanewise<to_half_toward_zero>;
    case Op::from_small:
    case Op::to_small: return small_float_handler(in);
    case Op::flush: return lanewise<flush>;
    case Op::saturate: return saturate;
    case Op::two_over_pi: return lanewise<two_over_pi>;
    default: return in.a.wide() ? Real<double>::handler(in) : Real<float>::handler(in);
  }
}

}  // namespace hipemu
