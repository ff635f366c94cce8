// How the matrix cores of CDNA3 round a sum of products of 16-bit, 8-bit or xf32 numbers. The rule
// is the one that the authors of MMA-Sim measured. A group of products is added in fixed point,
// each cut toward zero 24 bits below the largest. The accumulator then joins, cut downward, and
// only the last step rounds to nearest.
#pragma once

#include <algorithm>
#include <cmath>

#include "executor/lanes.hpp"

namespace hipemu {

struct RoundingRule {
  unsigned group;             ///< How many products are added before each rounding.
  bool splits;                ///< Whether the even and the odd products are first added apart.
  double normal_a, normal_b;  ///< The least normal numbers. A denormal is aligned as they are.
};

/// What is known of the magnitudes of some floats.
class Magnitudes {
 public:
  [[gnu::always_inline]] void add(const float* row) {
    for (unsigned lane = 0; lane < kLanes; lane += 16) {
      const Bits magnitude = *reinterpret_cast<const Bits*>(row + lane) & 0x7FFFFFFF;
      largest_ = __builtin_elementwise_max(largest_, magnitude);
      // Clearing the lowest bit that is set takes away its worth, or for a power of two over half.
      const Reals lowest = __builtin_bit_cast(Reals, magnitude) -
                           __builtin_bit_cast(Reals, magnitude & (magnitude - 1));
      // The subtraction makes zeros the highest.
      finest_ = __builtin_elementwise_min(finest_, __builtin_bit_cast(Bits, lowest) - 1);
    }
  }

  /// NaN if any is.
  double largest() const { return std::bit_cast<float>(__builtin_reduce_max(largest_)); }

  /// A power of two that divides them all, or 0 if that would be denormal.
  double grain() const {
    const u32 bits = __builtin_reduce_min(finest_) + 1;
    return bits == 0 ? 0x1p127F : std::bit_cast<float>(bits & 0x7F800000);
  }

 private:
  using Bits = u32 __attribute__((ext_vector_type(16)));
  using Reals = float __attribute__((ext_vector_type(16)));
  Bits largest_ = 0;
  Bits finest_ = ~0U;
};

/// Whether no step of adding `depth` products to C can lose a bit, in any order and under the rule.
inline bool is_exact(const RoundingRule& rule, const Magnitudes& a, const Magnitudes& b,
                     const Magnitudes& c, unsigned depth) {
  const double grain = std::min(a.grain() * b.grain(), c.grain());
  const double most =
      std::max(a.largest(), rule.normal_a) * std::max(b.largest(), rule.normal_b) * depth +
      c.largest();
  return grain >= 0x1p-126 && most < std::min(grain * 0x1p24, 0x1p127);
}

/// Works on one row of kN sums at a time, in doubles, which hold every step exactly.
template <unsigned kN>
class Cdna3Sums {
 public:
  /// Adds one group of products: `left` has an element of A for each, and `right` a row of B.
  [[gnu::noinline]] static void add(const RoundingRule& rule, float* sums, const float* left,
                                    const float* const* right) {
    std::array<Line, 16> products;
    std::array<Line, 2> tops{kNothing, kNothing};
    const Line old = widened(sums);
    Line plain = old;  // It says what infinities and NaNs give.
    for (unsigned i = 0; i < rule.group; ++i) {
      const Line a = left[i];
      const Line b = widened(right[i]);
      products[i] = a * b;
      plain +=
          __builtin_elementwise_abs(products[i]) >= 0x1p128 ? products[i] * kInfinity : products[i];
      const Line top = power(a, rule.normal_a) * power(b, rule.normal_b);
      Line& highest = tops[rule.splits ? i % 2 : 0];
      highest = products[i] != 0 && top > highest ? top : highest;
    }
    std::array<Line, 2> halves{};
    for (unsigned i = 0; i < rule.group; ++i) {
      const unsigned half = rule.splits ? i % 2 : 0;
      const Line unit = tops[half] * 0x1p-24;
      halves[half] += __builtin_elementwise_trunc(products[i] * inverse(unit)) * unit;
    }
    const Line top = __builtin_elementwise_max(tops[0], tops[1]);
    const Line dot = cut_down(halves[0], top * 0x1p-24) + cut_down(halves[1], top * 0x1p-24);

    const Line old_top = power(old, 0x1p-126);
    const Line joint = __builtin_elementwise_max(top, old_top);
    Line kept = cut_down(old, joint * 0x1p-24);
    if (rule.splits) kept = old_top < joint * 0x1p-25 ? Line(0) : kept;
    Line total = cut_down(dot, joint * 0x1p-32) + kept;
    total = cut_down(total, power(total, 0x1p-126) * 0x1p-31);
    total = __builtin_elementwise_abs(plain) < kInfinity ? total : plain;
    *reinterpret_cast<Floats*>(sums) = __builtin_convertvector(total, Floats);
  }

 private:
  using Line = double __attribute__((ext_vector_type(kN)));
  using Bits = u64 __attribute__((ext_vector_type(kN)));
  using Floats = float __attribute__((ext_vector_type(kN)));
  static constexpr double kNothing = 0x1p-500;  ///< Below any product that is not 0.
  static constexpr double kInfinity = INFINITY;

  [[gnu::always_inline]] static Line widened(const float* row) {
    return __builtin_convertvector(*reinterpret_cast<const Floats*>(row), Line);
  }
  /// The worth of the leading bit, or `least` if that is more.
  [[gnu::always_inline]] static Line power(const Line& x, double least) {
    const Bits exponent = __builtin_bit_cast(Bits, x) & u64{0x7FF} << 52;
    return __builtin_elementwise_max(__builtin_bit_cast(Line, exponent), Line(least));
  }
  /// Of a power of two.
  [[gnu::always_inline]] static Line inverse(const Line& x) {
    return __builtin_bit_cast(Line, (u64{2046} << 52) - __builtin_bit_cast(Bits, x));
  }
  [[gnu::always_inline]] static Line cut_down(const Line& x, const Line& unit) {
    return __builtin_elementwise_floor(x * inverse(unit)) * unit;
  }
};

}  // namespace hipemu
