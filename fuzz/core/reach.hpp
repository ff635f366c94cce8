// Which of the boundaries that an operator allows a run cannot get to.
#pragma once

#include "fuzz/core/pace.hpp"
#include "fuzz/core/thoroughness.hpp"

namespace wavefuzz {

/// Each tensor that valid parameters can take past 2^31 or 2^32 elements, where the generator would
/// make none of the calls that were found to do so.
std::vector<OutOfReach> boundaries_out_of_reach(const detail::OperatorSpec& op, const Pace& pace);

}  // namespace wavefuzz
