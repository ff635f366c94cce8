// The recipes that give a tensor a structure, as masks and real activations have. Stored cases
// depend on every bit.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fuzz/base/random.hpp"
#include "fuzz/model/recipe.hpp"

namespace wavefuzz {

inline bool has_structure(Recipe recipe) { return recipe >= Recipe::masks; }

/// One tensor under such a recipe. One tensor in three stays ordinary, so that a hostile input
/// also meets harmless weights.
class Structure {
 public:
  Structure(Recipe recipe, std::uint64_t seed, std::int64_t columns)
      : recipe_(mix(seed, 1) % 3 == 0 ? Recipe::ordinary : recipe),
        seed_(mix(~seed)),
        columns_(columns) {}

  /// Whether `masks` or `holes` covers the element.
  bool covers(std::int64_t row, std::int64_t column) const {
    return (recipe_ == Recipe::masks || recipe_ == Recipe::holes) && is_in_pattern(row, column);
  }

  /// The element, given the ordinary value that it would otherwise have.
  double value(double ordinary, std::int64_t row, std::int64_t column) const {
    const std::uint64_t h = mix(seed_, row);
    switch (recipe_) {
      case Recipe::offset:
        return std::ldexp(seed_ % 4 == 0 ? -1 : 1, static_cast<int>(2 + seed_ / 4 % 8)) +
               ordinary / 4;
      case Recipe::spikes: {
        const std::array<std::int64_t, 4> places{0, columns_ - 1,
                                                 static_cast<std::int64_t>(h / 4 % columns_),
                                                 static_cast<std::int64_t>(seed_ % columns_)};
        if (column != places[h % 4]) return ordinary;
        return std::ldexp(seed_ % 4 == 0 ? -1.25 : 1.25, static_cast<int>(4 + seed_ / 4 % 7));
      }
      case Recipe::scales:
        return std::ldexp(ordinary, static_cast<int>((seed_ % 2 == 0 ? h : seed_ / 2) % 19) - 11);
      case Recipe::halves: return halfway(mix(h, column), column);
      case Recipe::depths: {
        const bool is_low = seed_ / 10 % 2 == 0 ? h % 2 == 0 : is_in_pattern(row, column);
        return is_low ? ordinary - 20480 : ordinary;
      }
      default: return covers(row, column) ? (recipe_ == Recipe::masks ? -INFINITY : 0) : ordinary;
    }
  }

 private:
  bool is_in_pattern(std::int64_t row, std::int64_t column) const {
    const std::uint64_t h = mix(seed_, row);
    const auto some = static_cast<std::int64_t>(h % columns_);
    switch (seed_ % 10) {
      case 0:
        return column < static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(columns_ - 1));
      case 1: return column < columns_ - 1;
      case 2: return column < some;
      case 3: return column > some;
      case 4: return column > row % columns_;
      case 5: return column < row % columns_;
      case 6: return mix(seed_ + (row >> tile_bits()), column >> tile_bits()) % 2 == 0;
      case 7: return column != some;
      case 8: return h % 4 == 0;
      default: return mix(h, column) % 4 == 0;
    }
  }

  int tile_bits() const { return static_cast<int>(1 + seed_ / 16 % 7); }

  /// Halfway between two numbers of an integer type, fp4, either fp8, bf16 or fp16. Each 16
  /// elements start with the largest, so that a scale which is taken from them keeps the ties.
  double halfway(std::uint64_t h, std::int64_t column) const {
    const int digits = std::array{0, 1, 1, 2, 3, 3, 7, 10}[seed_ % 8];
    const double sign = h % 2 == 0 ? 1 : -1;
    if (digits == 0)
      return column % 16 == 0 ? 127 : sign * (static_cast<double>(h / 2 % 127) + 0.5);
    if (column % 16 == 0) return seed_ / 8 % 2 == 0 ? 4 : digits == 1 ? 6 : 7;
    const auto steps = static_cast<double>(h / 16 % (std::uint64_t{2} << digits));
    return sign * std::ldexp(steps + 0.5, static_cast<int>(h / 2 % 2) - digits);
  }

  Recipe recipe_;
  std::uint64_t seed_;
  std::int64_t columns_;
};

}  // namespace wavefuzz
