// Recipes for tensor data. A recipe never changes; a new one goes at the end.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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
  masks,
  holes,
  offset,
  spikes,
  scales,
  halves,
  depths,
};

inline constexpr std::array<std::string_view, 20> recipe_names{
    "ordinary", "integers", "ties",   "clusters", "subnormals", "zeros",    "infinities",
    "nans",     "wide",     "mixed",  "rows",     "normal",     "payloads", "masks",
    "holes",    "offset",   "spikes", "scales",   "halves",     "depths"};

}  // namespace wavefuzz
