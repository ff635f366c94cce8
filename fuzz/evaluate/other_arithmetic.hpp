#pragma once

#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

/// Adds a note to a mismatch of `c` if the target would pass it, and every case of `others`, with
/// another accumulator or rounding in the reference. A tiny case alone might pass by chance.
void note_other_arithmetic(Evaluator& evaluator, const Case& c, std::span<const Case> others,
                           Effort effort, Failure& failure);

}  // namespace wavefuzz
