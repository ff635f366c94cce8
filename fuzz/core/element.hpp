// How elements are encoded and compared. Device code and reproducers include this too.
#pragma once

#include <cstdint>

#if defined(__HIP__) || defined(__CUDACC__)
#define WAVEFUZZ_ANYWHERE __host__ __device__
#else
#define WAVEFUZZ_ANYWHERE
#endif

namespace wavefuzz {

struct Format {
  enum Kind : std::uint8_t {
    integer,
    ieee,
    finite,  ///< No infinity; all ones is NaN.
    fnuz,    ///< No infinity; NaN takes the place of -0.
  };
  Kind kind = integer;
  int bytes = 1;
  int mantissa = 0;
  int bias = 0;
  bool is_signed = true;

  WAVEFUZZ_ANYWHERE std::uint64_t sign() const { return std::uint64_t{1} << (8 * bytes - 1); }
  WAVEFUZZ_ANYWHERE std::uint64_t magnitude(std::uint64_t x) const { return x & (sign() - 1); }
  WAVEFUZZ_ANYWHERE std::uint64_t largest() const {
    if (kind == ieee) return ((sign() - 1) >> mantissa << mantissa) - 1;
    return sign() - (kind == finite ? 2 : 1);
  }
  WAVEFUZZ_ANYWHERE bool is_nan(std::uint64_t x) const {
    if (kind == integer) return false;
    return kind == fnuz ? x == sign() : magnitude(x) > largest() + (kind == ieee ? 1 : 0);
  }

  /// The value of a finite float.
  WAVEFUZZ_ANYWHERE double value(std::uint64_t x) const {
    const std::uint64_t one = std::uint64_t{1} << mantissa;
    const int exponent = static_cast<int>(magnitude(x) >> mantissa);
    const auto digits = static_cast<double>((x & (one - 1)) | (exponent != 0 ? one : 0));
    double result = digits / static_cast<double>(one);
    for (int e = exponent != 0 ? exponent : 1; e != bias; e += e < bias ? 1 : -1) {
      result *= e < bias ? 0.5 : 2.0;
    }
    return (x & sign()) != 0 ? -result : result;
  }
};

/// When two elements count as the same. NaN equals NaN under every contract.
struct Contract {
  enum Kind : std::uint8_t { ordered, exact, bounded };
  Kind kind = ordered;
  Format format{};
  double absolute = 0, relative = 0;

  WAVEFUZZ_ANYWHERE bool accepts(std::uint64_t expected, std::uint64_t actual) const {
    if (expected == actual) return true;
    if (format.kind == Format::integer) return kind == bounded && is_near(expected, actual);
    if (format.is_nan(expected) || format.is_nan(actual)) {
      return format.is_nan(expected) && format.is_nan(actual);
    }
    if (kind == ordered) return false;
    if (kind == exact) return format.magnitude(expected | actual) == 0;
    if (format.magnitude(expected) > format.largest()) return false;
    if (format.magnitude(actual) > format.largest()) return false;
    const double error = format.value(actual) - format.value(expected);
    const double bound = absolute + relative * format.value(format.magnitude(expected));
    return -bound <= error && error <= bound;
  }

  /// For integers. Their distance is taken in 64 bits, since a double would round it away.
  WAVEFUZZ_ANYWHERE bool is_near(std::uint64_t expected, std::uint64_t actual) const {
    // Flipping the sign bit puts signed numbers in the order of unsigned ones.
    const std::uint64_t zero = format.is_signed ? format.sign() : 0;
    const std::uint64_t e = expected ^ zero, a = actual ^ zero;
    const auto size = static_cast<double>(e < zero ? zero - e : e - zero);
    return static_cast<double>(e < a ? a - e : e - a) <= absolute + relative * size;
  }
};

WAVEFUZZ_ANYWHERE inline std::uint64_t load_bits(const unsigned char* at, int bytes) {
  std::uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) bits |= std::uint64_t{at[i]} << (8 * i);
  return bits;
}

}  // namespace wavefuzz
