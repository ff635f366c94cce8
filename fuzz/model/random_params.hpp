// Drawing and nudging the value of one parameter.
#pragma once

#include "fuzz/base/random.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

/// Neither looks at the rules, so repair what they leave.
void redraw(Params& params, std::size_t parameter, Rng& rng);
void nudge(Params& params, std::size_t parameter, Rng& rng);

/// Puts a size on a multiple of a tile, or one off it. Tiles are the call's numeric options and
/// the small powers of two.
void snap_to_tile(Params& params, std::size_t parameter, Rng& rng);

/// The parameters that are sizes or lists of sizes.
std::vector<std::size_t> size_parameters(const detail::OperatorSpec& op);

}  // namespace wavefuzz
