// A condition as the line of source that would rule it out.
#pragma once

#include "fuzz/generate/condition.hpp"

namespace wavefuzz {

/// `at` is a call of which it holds. Empty if no line can say it. Clauses that only rule out the
/// tiniest sizes are left out, since nobody would declare those.
std::string precondition_for(const Condition& condition, const Params& at, bool is_python);

}  // namespace wavefuzz
