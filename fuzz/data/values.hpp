// Recipes for tensor data. A recipe never changes; a new one goes at the end.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "wavefuzz/tensors.hpp"

namespace wavefuzz {

enum class Recipe : std::uint8_t {
  ordinary,
  integers,
  ties,
  clusters,
  subnormals,
  zeros,
  infinities,
  nans,
  wide,
  mixed,
  rows,
  normal,
  payloads,
};

inline constexpr std::array<std::string_view, 13> recipe_names{
    "ordinary", "integers", "ties",  "clusters", "subnormals", "zeros",   "infinities",
    "nans",     "wide",     "mixed", "rows",     "normal",     "payloads"};

/// Fills a tensor's zeroed memory as its declaration asks.
void draw_tensor(const detail::TensorSpec& spec, std::uint64_t seed, Recipe recipe,
                 std::span<unsigned char> memory);

}  // namespace wavefuzz
