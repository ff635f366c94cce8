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
  bool is_packed = false;  ///< An integer whose halves are two numbers of fp4.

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
    if (bytes == 8) return from_bits(x);
    const std::uint64_t one = std::uint64_t{1} << mantissa, field = magnitude(x) >> mantissa;
    const auto digits = static_cast<std::int32_t>((x & (one - 1)) | (field != 0 ? one : 0));
    const double last_place = from_bits(((field != 0 ? field : 1) + 1023 - bias - mantissa) << 52);
    return ((x & sign()) != 0 ? -last_place : last_place) * digits;
  }

  /// Rises with the value, and is 0 for either zero.
  WAVEFUZZ_ANYWHERE std::int64_t rank(std::uint64_t x) const {
    if (kind == integer) return static_cast<std::int64_t>(is_signed ? (x ^ sign()) - sign() : x);
    const auto size = static_cast<std::int64_t>(magnitude(x));
    return (x & sign()) != 0 ? -size : size;
  }

  WAVEFUZZ_ANYWHERE static double from_bits(std::uint64_t bits) {
    double value = 0;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
  }
};

/// When two elements count as the same.
struct Contract {
  enum Kind : std::uint8_t { ordered, exact, bounded };
  Kind kind = ordered;
  Format format{};

  /// `low` and `high` are the element's bounds, and count only if it is `bounded`. Otherwise NaN
  /// equals NaN.
  WAVEFUZZ_ANYWHERE bool accepts(std::uint64_t expected, std::uint64_t actual,
                                 std::uint64_t low = 0, std::uint64_t high = 0) const {
    if (expected == actual) return true;
    if (kind != ordered && format.is_packed) {
      if (kind == exact) low = high = expected;
      return nibble_is_between(actual, low, high) &&
             nibble_is_between(actual >> 4, low >> 4, high >> 4);
    }
    if (kind == bounded) {
      const std::int64_t rank = format.rank(actual);
      return !format.is_nan(actual) && format.rank(low) <= rank && rank <= format.rank(high);
    }
    if (format.kind == Format::integer) return false;
    if (format.is_nan(expected) || format.is_nan(actual)) {
      return format.is_nan(expected) && format.is_nan(actual);
    }
    return kind == exact && format.magnitude(expected | actual) == 0;
  }

  /// How much of the way to its bound a float that is accepted has gone, from 0 to 1.
  WAVEFUZZ_ANYWHERE double share_of_bound(std::uint64_t expected, std::uint64_t actual,
                                          std::uint64_t low, std::uint64_t high) const {
    if (kind != bounded || format.kind == Format::integer) return 0;
    const double middle = format.value(expected), error = format.value(actual) - middle;
    return error == 0 ? 0 : error / (format.value(error < 0 ? low : high) - middle);
  }

  WAVEFUZZ_ANYWHERE static bool nibble_is_between(unsigned x, unsigned low, unsigned high) {
    const auto rank = [](unsigned n) { return static_cast<int>(n & 7) * ((n & 8) != 0 ? -1 : 1); };
    return rank(low) <= rank(x) && rank(x) <= rank(high);
  }
};

WAVEFUZZ_ANYWHERE inline std::uint64_t load_bits(const unsigned char* at, int bytes) {
  std::uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) bits |= std::uint64_t{at[i]} << (8 * i);
  return bits;
}

}  // namespace wavefuzz
