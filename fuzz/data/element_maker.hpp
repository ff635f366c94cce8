// One element under a recipe. Stored cases depend on every bit.
#pragma once

#include <algorithm>
#include <cmath>

#include "fuzz/base/random.hpp"
#include "fuzz/data/hostile_values.hpp"
#include "fuzz/data/values.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {

/// Makes elements of one format from uniform bits `h`. The low 12 bits choose; the rest are digits.
class ElementMaker {
 public:
  explicit ElementMaker(DType dtype)
      : dtype_(dtype),
        f_(format_of(dtype)),
        sign_(f_.sign()),
        fractions_((1ULL << f_.mantissa) - 1),
        largest_(f_.largest()),
        limit_(largest_ + (f_.kind == Format::ieee)),
        signs_{0, sign_} {
    for (int i = 0; i < std::ssize(whole_); ++i) whole_[i] = to_bits(dtype, i - 15);
  }

  bool is_float() const { return f_.kind != Format::integer; }

  /// For floats only.
  std::uint64_t ordinary(std::uint64_t h) const {
    return signed_as(h, with_exponent(static_cast<int>(h / 2 % 8) - 5, fraction(h)));
  }

  std::uint64_t draw(const Structure& structure, std::uint64_t row_seed, std::int64_t row,
                     std::int64_t column) const {
    const std::uint64_t h = mix(row_seed, column);
    if (dtype_ == DType::boolean) return !structure.covers(row, column);
    if (!is_float())
      return dtype_ != DType::fp8_e8m0 && structure.covers(row, column)
                 ? 0
                 : integer(Recipe::ordinary, h);
    const double value = structure.value(f_.value(ordinary(h)), row, column);
    if (std::isinf(value)) return f_.kind == Format::ieee ? limit_ | sign_ : 0;
    return to_bits(dtype_, std::clamp(value, -f_.value(largest_), f_.value(largest_)));
  }

  std::uint64_t draw(Recipe recipe, std::uint64_t row_seed, std::int64_t column,
                     std::uint64_t tensor_seed) const {
    constexpr int plain_recipes = static_cast<int>(Recipe::mixed);
    const std::uint64_t h = mix(row_seed, column);
    const bool whole_row = recipe == Recipe::rows;
    if (recipe == Recipe::mixed || whole_row) {
      const std::uint64_t choice = mix(whole_row ? row_seed : h) % (2 * plain_recipes);
      recipe = choice < plain_recipes ? static_cast<Recipe>(choice) : Recipe::ordinary;
    }
    if (!is_float()) return integer(recipe, h);
    if (recipe == Recipe::ordinary) return ordinary(h);
    return special(recipe, h, whole_row ? row_seed : tensor_seed, whole_row);
  }

 private:
  /// The sum of 12 uniform numbers. Unlike a logarithm, it has the same bits on every machine.
  static double nearly_normal(std::uint64_t h) {
    std::int64_t sum = 0;
    for (std::uint64_t i = 0; i < 12; ++i) sum += static_cast<std::int64_t>(mix(h, i) >> 32);
    return static_cast<double>(sum) * 0x1p-32 - 6;
  }

  std::uint64_t fraction(std::uint64_t h) const { return (h >> 12) & fractions_; }

  /// The sign is a coin toss, so it is looked up: a branch would be mispredicted half the time.
  std::uint64_t signed_as(std::uint64_t h, std::uint64_t magnitude) const {
    if (f_.kind == Format::fnuz && magnitude == 0) return 0;
    return std::min(magnitude, limit_) | signs_[h % 2];
  }

  std::uint64_t with_exponent(int exponent, std::uint64_t digits) const {
    return static_cast<std::uint64_t>(std::max(f_.bias + exponent, 0)) << f_.mantissa | digits;
  }

  /// Few digits, half a last place apart in this format or a narrower one.
  std::uint64_t tie(std::uint64_t h) const {
    static constexpr std::array<int, 4> kept_digits{7, 10, 3, 52};
    const int kept = std::min(kept_digits[h / 2 % 4], f_.mantissa);
    if (h / 8 % 3 == 0) return signed_as(h, with_exponent(-kept - 1, 0));
    const std::uint64_t last_place = 1ULL << (f_.mantissa - kept);
    return signed_as(h, with_exponent(0, (fraction(h) & (3 * last_place)) | last_place / 2));
  }

  /// Never a signalling one, which correct code may treat either way: glibc's fmax returns NaN for
  /// it, and a GPU's returns the other operand.
  std::uint64_t quiet_nan(std::uint64_t h) const {
    if (f_.kind == Format::fnuz) return sign_;
    const std::array<std::uint64_t, 4> payloads{0, 1, fractions_, fraction(h)};
    const std::uint64_t least = f_.kind == Format::ieee ? limit_ | (fractions_ + 1) / 2 : sign_ - 1;
    return least | payloads[h / 2 % 4] | signs_[h % 2];
  }

  /// `pure` leaves out the ordinary values that otherwise dilute a special one.
  std::uint64_t special(Recipe recipe, std::uint64_t h, std::uint64_t shared, bool pure) const {
    const std::uint64_t chance = pure ? 0 : h / 64 % 64;
    switch (recipe) {
      case Recipe::integers: return whole_[h % whole_.size()];
      case Recipe::ties: return tie(h);
      case Recipe::clusters: return signed_as(h, f_.magnitude(ordinary(shared)) + h / 2 % 4);
      case Recipe::subnormals:
        if (chance >= 56) break;
        return signed_as(h, h / 2 % 4 == 0 ? 1 + h / 8 % 4 : fraction(h) << (h / 8 % 2));
      case Recipe::zeros:
        if (chance >= 48) break;
        return signed_as(pure ? shared : h, 0);
      case Recipe::infinities:
        if (chance >= 6) break;
        return signed_as(h, largest_ + 1 - h / 2 % 2);
      case Recipe::nans:
        if (chance >= 3) break;
        return to_bits(dtype_, NAN);
      case Recipe::wide: return signed_as(h, (h >> 1) % (largest_ + 1));
      case Recipe::normal: return to_bits(dtype_, nearly_normal(h));
      case Recipe::payloads:
        if (chance >= 3) break;
        return quiet_nan(mix(h));
      default: break;
    }
    return ordinary(h);
  }

  std::uint64_t integer(Recipe recipe, std::uint64_t h) const {
    if (dtype_ == DType::boolean) return recipe == Recipe::zeros ? h % 8 == 0 : h % 2;
    if (dtype_ == DType::fp8_e8m0) return recipe == Recipe::wide ? h % 255 : 123 + h % 8;
    if (recipe == Recipe::integers) return h % 16;
    if (recipe == Recipe::zeros && h % 4 != 0) return 0;
    if (recipe == Recipe::infinities && h % 4 == 0) return sign_ - h / 4 % 2;
    return mix(h) & (2 * sign_ - 1);
  }

  DType dtype_;
  Format f_;
  std::uint64_t sign_, fractions_, largest_;
  std::uint64_t limit_;  ///< Infinity, where the format has one.
  std::array<std::uint64_t, 2> signs_;
  std::array<std::uint64_t, 31> whole_{};  ///< From -15 to 15.
};

}  // namespace wavefuzz
