// Cases that are owed to a kernel because it has been seen to run. Random draws would come to each
// of them, but a short run has few draws, and an approximate kernel hides its bugs from most data.
#pragma once

#include <vector>

#include "fuzz/shrink/search.hpp"

namespace wavefuzz {

/// The last call of `c` on each kind of structured data.
std::vector<Case> with_hostile_data(const Case& c);

/// For each size, a small case like `c` in which that size is as near its maximum as can be.
/// Launchers often keep another kernel for it.
std::vector<std::pair<Slot, Case>> with_longest_sizes(const Case& c);

/// An example in fp32 on structured data, where lost digits are plainest; and in bf16 with many
/// rows, where a narrow accumulator is.
std::vector<Case> around_example(const Case& example);

}  // namespace wavefuzz
