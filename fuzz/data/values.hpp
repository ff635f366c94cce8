#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "fuzz/model/listing.hpp"
#include "fuzz/model/recipe.hpp"
#include "wavefuzz/tensors.hpp"

namespace wavefuzz {

/// Fills a tensor's zeroed memory as its declaration asks.
void draw_tensor(const detail::TensorSpec& spec, std::uint64_t seed, Recipe recipe,
                 std::span<unsigned char> memory);

/// Over memory that has been drawn.
void apply_listing(const Listing& listing, DType dtype, std::span<unsigned char> memory);

}  // namespace wavefuzz
