// Telling a call that never ends from one that is only slow, by how its cost grows.
#pragma once

#include <functional>

#include "fuzz/core/case.hpp"

namespace wavefuzz {

/// The case as far as `call`, and then the same with that call about halved, again and again.
std::vector<Case> halvings(const Case& c, std::size_t call);

/// What the last call of a case cost on the emulator, when it was given `limit` steps.
struct Cost {
  bool ends = false;
  double steps = 0;
  std::uint64_t right_elements = 0;  ///< Of its outputs, if it did not end.
};

struct Patience {
  double first;  ///< The steps that the call has already had.
  double least;  ///< No call is endless that ends within these.
  double most;   ///< Once a smaller call needs more than these, this one is merely slow.
};

/// For `cases` from `halvings`, of which the first did not end. It is endless if some case of them
/// takes far longer than the next smaller one predicts, and gets no more of its output right.
bool never_ends(const std::vector<Case>& cases, Patience patience,
                const std::function<Cost(const Case&, double limit)>& run);

/// For the same, where the first outlasted `timeout` on the clock. The smaller cases run in rising
/// order, so that at most one more outlasts it. True if their times predict that the first would.
bool is_merely_slow(const std::vector<Case>& cases, double timeout,
                    const std::function<std::optional<double>(const Case&)>& seconds_of);

}  // namespace wavefuzz
