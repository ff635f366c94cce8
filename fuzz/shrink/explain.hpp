// The condition under which a minimized failure happens, from trying cases around it.
#pragma once

#include "fuzz/shrink/cause.hpp"
#include "fuzz/shrink/challenge.hpp"

namespace wavefuzz {

struct Explanation {
  Condition condition{};
  bool needs_non_finite = false;
  std::string text{};          ///< Such as "cols is not a power of two".
  std::string precondition{};  ///< The line that would rule that out, if there is one.
  std::vector<std::string> relevant{};
  int distance = 0;  ///< How many changes lie between the operator's nearest example and the bug.
};
WAVEFUZZ_JSON_FIELDS(Explanation, condition, needs_non_finite, text, precondition, relevant,
                     distance)

/// Learns a condition from `samples`, and then tries cases that could refute it. `boundary` is the
/// crossing's text, if the cause has a measure.
Explanation explain(const Case& minimized, const Cause& cause, const std::string& boundary,
                    Samples samples, const Pace& pace, const Evaluate& evaluate, bool is_python);

}  // namespace wavefuzz
