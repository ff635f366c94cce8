// An operator that calls a size independent or sliced when it is not would expect wrong outputs in
// every huge case, and the kernel would be blamed.
#pragma once

#include "fuzz/data/prepare.hpp"

namespace wavefuzz {

/// An output that the whole reference gives otherwise than its periods or slices did, if any.
const PreparedTensor* disputed_output(const PreparedCall& call);

/// Folds or slices a few small cases, and refuses the operator if its reference disputes one.
void check_independence(const OperatorSpec& op);

}  // namespace wavefuzz
