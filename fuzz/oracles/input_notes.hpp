// What a failure's report says about the inputs.
#pragma once

#include "fuzz/data/prepare.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {

/// Adds the values that the case lists, those behind a wrong element where they are few, and a
/// note if a finite answer was wanted of inputs that are not finite.
void describe_inputs(const CaseCall& call, const PreparedCall& prepared, Failure& failure);

}  // namespace wavefuzz
