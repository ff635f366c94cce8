#include "fuzz/data/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "fuzz/base/error.hpp"
#include "fuzz/data/element_maker.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

const ElementMaker& maker_for(DType dtype) {
  static const auto makers = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{ElementMaker(static_cast<DType>(I))...};
  }(std::make_index_sequence<dtype_count>{});
  return makers[static_cast<std::size_t>(dtype)];
}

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

void draw_by_recipe(const TensorSpec& spec, std::uint64_t seed, Recipe recipe,
                    std::span<unsigned char> memory) {
  const ElementMaker maker = maker_for(spec.dtype);  // A copy, which no store of a byte can alias.
  const auto fill = [&](auto element) {
    for_each_element(spec, memory, [&](std::int64_t row, std::int64_t) {
      return
          [&, row_seed = mix(seed, row)](std::int64_t column) { return element(row_seed, column); };
    });
  };
  // A tensor that takes no mask of -inf takes none of these either.
  if (recipe == Recipe::depths && spec.is_finite) recipe = Recipe::ordinary;
  if (has_structure(recipe)) {
    return for_each_element(spec, memory, [&](std::int64_t row, std::int64_t columns) {
      return [&, row, row_seed = mix(seed, row), structure = Structure(recipe, seed, columns)](
                 std::int64_t column) { return maker.draw(structure, row_seed, row, column); };
    });
  }
  // Half of all cases take this loop, which chooses no recipe for each element.
  if (recipe == Recipe::ordinary && maker.is_float())
    return fill([&](auto row_seed, auto column) { return maker.ordinary(mix(row_seed, column)); });
  fill([&](auto row_seed, auto column) { return maker.draw(recipe, row_seed, column, seed); });
}

/// The nearest value to `wanted` that the tensor's type and range both have.
std::uint64_t bits_in_range(const TensorSpec& spec, double wanted) {
  const Format& f = format_of(spec.dtype);
  const double largest = f.value(f.largest());
  const std::uint64_t bits = to_bits(spec.dtype, std::clamp(wanted, -largest, largest));
  const double value = f.value(bits);
  const std::int64_t rank = f.rank(bits) + (value < spec.least) - (value > spec.most);
  const std::uint64_t moved = rank < 0 ? f.sign() | static_cast<std::uint64_t>(-rank) : rank;
  if (admits(spec, to_number(spec.dtype, moved))) return moved;
  throw input_error("\"{}\": {} has no value from {} to {}", spec.name, name_of(spec.dtype),
                    spec.least, spec.most);
}

/// Moves each value that the declaration rules out, and puts a few on the ends of the range.
void keep_in_range(const TensorSpec& spec, std::uint64_t seed, std::span<unsigned char> memory) {
  const int width = size_of(spec.dtype);
  const double span = spec.most - spec.least;
  const ElementMaker& maker = maker_for(spec.dtype);
  for (std::size_t at = 0; at < memory.size(); at += width) {
    const std::uint64_t h = mix(~seed, at);
    double value = to_number(spec.dtype, load_bits(&memory[at], width));
    if (const double end = h % 2 == 0 ? spec.least : spec.most;
        h / 2 % 64 == 0 && std::isfinite(end)) {
      value = end;
    } else if (admits(spec, value)) {
      continue;
    } else if (!std::isfinite(value)) {
      value = to_number(spec.dtype, maker.ordinary(mix(h)));
    }
    if (!admits(spec, value)) {
      value = std::isfinite(span) ? spec.least + span * static_cast<double>(h >> 11) * 0x1p-53
              : std::isfinite(spec.least) ? spec.least + std::abs(value)
                                          : spec.most - std::abs(value);
    }
    const std::uint64_t bits = bits_in_range(spec, value);
    std::memcpy(&memory[at], &bits, width);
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
  constexpr std::int64_t assumed_columns = 64;
  const auto recipe = static_cast<Recipe>(recipe_);
  if (!has_structure(recipe)) return maker_for(dtype).draw(recipe, mix(seed_, row), column, seed_);
  return maker_for(dtype).draw(Structure(recipe, seed_, assumed_columns),
                               mix(mix(seed_, row), column / assumed_columns), row,
                               column % assumed_columns);
}

void draw_tensor(const TensorSpec& spec, std::uint64_t seed, Recipe recipe,
                 std::span<unsigned char> memory) {
  seed = hash_text(spec.name, seed);
  switch (spec.draw) {
    case TensorSpec::Draw::recipe:
      draw_by_recipe(spec, seed, recipe, memory);
      if (is_float(spec.dtype) && !admits(spec, NAN)) keep_in_range(spec, seed, memory);
      return;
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

void apply_listing(const Listing& listing, DType dtype, std::span<unsigned char> memory) {
  const int width = size_of(dtype);
  const std::uint64_t constant = to_bits(dtype, listing.rest == Listing::Rest::ones);
  auto run = listing.runs.begin();
  for (std::int64_t i = 0; i < std::ssize(memory) / width; ++i) {
    if (run != listing.runs.end() && i == run->first + run->count) ++run;
    std::optional<std::uint64_t> bits = constant;
    if (run != listing.runs.end() && i >= run->first) {
      bits = run->bits;
    } else if (listing.rest == Listing::Rest::arange) {
      bits = to_bits(dtype, static_cast<double>(i % Listing::arange_period));
    }
    if (bits) std::memcpy(&memory[i * width], &*bits, width);
  }
}

}  // namespace wavefuzz
