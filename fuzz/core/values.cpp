#include "fuzz/core/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/core/dtype.hpp"
#include "fuzz/core/random.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

/// The sum of 12 uniform numbers. Unlike a logarithm, it has the same bits on every machine.
double nearly_normal(std::uint64_t h) {
  double sum = -6;
  for (std::uint64_t i = 0; i < 12; ++i) sum += static_cast<double>(mix(h, i) >> 32) * 0x1p-32;
  return sum;
}

/// Makes elements of one format from uniform bits `h`. The low 12 bits choose; the rest are digits.
struct Drawer {
  DType dtype;
  Format f;

  std::uint64_t fraction(std::uint64_t h) const { return (h >> 12) & ((1ULL << f.mantissa) - 1); }
  std::uint64_t signed_as(std::uint64_t h, std::uint64_t magnitude) const {
    const bool negative = h % 2 == 1 && (magnitude != 0 || f.kind != Format::fnuz);
    return std::min(magnitude, f.largest() + (f.kind == Format::ieee)) | (negative ? f.sign() : 0);
  }
  std::uint64_t with_exponent(int exponent, std::uint64_t digits) const {
    return static_cast<std::uint64_t>(std::max(f.bias + exponent, 0)) << f.mantissa | digits;
  }
  std::uint64_t ordinary(std::uint64_t h) const {
    return signed_as(h, with_exponent(static_cast<int>(h / 2 % 8) - 5, fraction(h)));
  }

  /// Few digits, half a last place apart in this format or a narrower one.
  std::uint64_t tie(std::uint64_t h) const {
    constexpr std::array<int, 4> kept_digits{7, 10, 3, 52};
    const int kept = std::min(kept_digits[h / 2 % 4], f.mantissa);
    if (h / 8 % 3 == 0) return signed_as(h, with_exponent(-kept - 1, 0));
    const std::uint64_t last_place = 1ULL << (f.mantissa - kept);
    return signed_as(h, with_exponent(0, (fraction(h) & (3 * last_place)) | last_place / 2));
  }

  /// `pure` leaves out the ordinary values that otherwise dilute a special one.
  std::uint64_t floating(Recipe recipe, std::uint64_t h, std::uint64_t shared, bool pure) const {
    const std::uint64_t chance = pure ? 0 : h / 64 % 64;
    switch (recipe) {
      case Recipe::integers: return to_bits(dtype, static_cast<double>(h % 31) - 15);
      case Recipe::ties: return tie(h);
      case Recipe::clusters: return signed_as(h, f.magnitude(ordinary(shared)) + h / 2 % 4);
      case Recipe::subnormals:
        if (chance >= 56) break;
        return signed_as(h, h / 2 % 4 == 0 ? 1 + h / 8 % 4 : fraction(h) << (h / 8 % 2));
      case Recipe::zeros:
        if (chance >= 48) break;
        return signed_as(pure ? shared : h, 0);
      case Recipe::infinities:
        if (chance >= 6) break;
        return signed_as(h, f.largest() + 1 - h / 2 % 2);
      case Recipe::nans:
        if (chance >= 3) break;
        return to_bits(dtype, NAN);
      case Recipe::wide: return signed_as(h, (h >> 1) % (f.largest() + 1));
      case Recipe::normal: return to_bits(dtype, nearly_normal(h));
      default: break;
    }
    return ordinary(h);
  }

  std::uint64_t integer(Recipe recipe, std::uint64_t h) const {
    const std::uint64_t all = 2 * f.sign() - 1;
    if (recipe == Recipe::integers) return h % 16;
    if (recipe == Recipe::zeros && h % 4 != 0) return 0;
    if (recipe == Recipe::infinities && h % 4 == 0) return f.sign() - h / 4 % 2;
    return mix(h) & all;
  }

  std::uint64_t draw(Recipe recipe, std::uint64_t row_seed, std::uint64_t h,
                     std::uint64_t tensor_seed) const {
    constexpr int plain_recipes = static_cast<int>(Recipe::mixed);
    const bool whole_row = recipe == Recipe::rows;
    if (recipe == Recipe::mixed || whole_row) {
      const std::uint64_t choice = mix(whole_row ? row_seed : h) % (2 * plain_recipes);
      recipe = choice < plain_recipes ? static_cast<Recipe>(choice) : Recipe::ordinary;
    }
    if (f.kind == Format::integer) return integer(recipe, h);
    return floating(recipe, h, whole_row ? row_seed : tensor_seed, whole_row);
  }
};

/// Calls `element(row, column)` along the last axis of every part, and stores what it returns.
template <class Element>
void for_each_element(const TensorSpec& spec, std::span<unsigned char> memory, Element element) {
  const auto store_all = [&]<class Word>(Word) {
    unsigned char* at = memory.data();
    std::int64_t row = 0;
    for (const Shape& part : spec.parts) {
      const std::int64_t columns = part.empty() ? 1 : part.back().size();
      std::int64_t rows = columns == 0 ? 0 : 1;
      for (std::size_t axis = 0; axis + 1 < part.size(); ++axis) rows *= part[axis].size();
      for (; rows > 0; --rows, ++row) {
        const auto in_row = element(row, columns);
        for (std::int64_t column = 0; column < columns; ++column, at += sizeof(Word)) {
          const auto word = static_cast<Word>(in_row(column));
          std::memcpy(at, &word, sizeof word);
        }
      }
    }
  };
  switch (size_of(spec.dtype)) {
    case 1: store_all(std::uint8_t{}); break;
    case 2: store_all(std::uint16_t{}); break;
    case 4: store_all(std::uint32_t{}); break;
    default: store_all(std::uint64_t{});
  }
}

void draw_from_range(const TensorSpec& spec, std::uint64_t seed, std::span<unsigned char> memory) {
  const auto encode = [&](std::uint64_t choice) {
    const std::int64_t n = spec.low + static_cast<std::int64_t>(choice);
    const bool power = spec.draw == TensorSpec::Draw::powers_of_two;
    return to_bits(spec.dtype, power ? std::ldexp(1.0, static_cast<int>(n)) : n);
  };
  const std::uint64_t choices = spec.high - spec.low + 1;
  std::vector<std::uint64_t> encoded(std::min<std::uint64_t>(choices, 64));
  for (std::size_t i = 0; i < encoded.size(); ++i) encoded[i] = encode(i);

  for_each_element(spec, memory, [&](std::int64_t row, std::int64_t columns) {
    // A sparse row has one term in each stretch, at a place that moves with the row.
    const std::int64_t stretch = spec.nonzeros > 0 ? (columns - 1) / spec.nonzeros + 1 : 1;
    return [&, stretch, row, row_seed = mix(seed, row)](std::int64_t column) -> std::uint64_t {
      if (stretch > 1 && (mix(~seed, column / stretch) / 2 + row + column) % stretch != 0) return 0;
      const std::uint64_t choice = mix(row_seed, column) % choices;
      return choice < encoded.size() ? encoded[choice] : encode(choice);
    };
  });
}

}  // namespace

std::uint64_t Values::random(std::int64_t row, std::int64_t column) const {
  return mix(mix(~seed_, row), column);
}

std::uint64_t Values::bits(DType dtype, std::int64_t row, std::int64_t column) const {
  const std::uint64_t row_seed = mix(seed_, row);
  return Drawer{dtype, format_of(dtype)}.draw(static_cast<Recipe>(recipe_), row_seed,
                                              mix(row_seed, column), seed_);
}

void draw_tensor(const TensorSpec& spec, std::uint64_t seed, Recipe recipe,
                 std::span<unsigned char> memory) {
  seed = hash_text(spec.name, seed);
  switch (spec.draw) {
    case TensorSpec::Draw::recipe: {
      const Drawer drawer{spec.dtype, format_of(spec.dtype)};
      return for_each_element(spec, memory, [&](std::int64_t row, std::int64_t) {
        return [&, row_seed = mix(seed, row)](std::int64_t column) {
          return drawer.draw(recipe, row_seed, mix(row_seed, column), seed);
        };
      });
    }
    case TensorSpec::Draw::integers:
    case TensorSpec::Draw::powers_of_two: return draw_from_range(spec, seed, memory);
    case TensorSpec::Draw::constant: {
      const std::uint64_t bits = to_bits(spec.dtype, spec.constant);
      return for_each_element(spec, memory,
                              [=](auto, auto) { return [=](std::int64_t) { return bits; }; });
    }
    case TensorSpec::Draw::writer:
      return spec.writer(std::as_writable_bytes(memory), Values(seed, static_cast<int>(recipe)));
    case TensorSpec::Draw::formula: {
      std::int64_t next = 0;
      return for_each_element(spec, memory, [&](auto, auto) {
        return [&](std::int64_t) { return spec.formula(next++); };
      });
    }
  }
}

}  // namespace wavefuzz
