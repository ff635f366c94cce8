// A huge case whose outputs do not repeat. Its inputs still do, and the reference runs on a few
// slices of them.
#pragma once

#include "fuzz/data/prepare.hpp"

namespace wavefuzz {

/// Runs the reference over `memory`, as `expect` does.
using RunReference =
    std::function<std::vector<Expectation>(const Tensors&, std::vector<Bytes>& memory)>;

/// Gives each output of `call` an `after` that specifies its slices, and nothing between them.
void expect_slices(PreparedCall& call, const RunReference& run_reference);

}  // namespace wavefuzz
