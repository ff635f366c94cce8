// Trying the cases around a minimized failure, to learn where its bug ends.
#pragma once

#include <map>

#include "fuzz/generate/pace.hpp"
#include "fuzz/model/registry.hpp"
#include "fuzz/shrink/explain.hpp"

namespace wavefuzz {

struct Survey {
  /// Smaller and larger cases that pass, lightest first. A finding never excuses their failing.
  std::vector<Case> passed;
  std::map<std::string, std::int64_t> ceilings;  ///< As in Cause.
  Samples samples;
};

/// As with `shrink`, the cases tried depend only on the verdicts so far.
Survey survey(const Case& minimized, const std::optional<Case>& nearest_passing,
              const FailureKind& kind, const Target& target, const Pace& pace,
              const Evaluate& evaluate);

/// For two minimized cases that fail alike: whether they show two bugs. They do if sizes decide
/// both, one stretch of passing cases lies between them, and that pattern does not repeat, as it
/// would for one bug in the tail of a tile. They also do if `earlier` no longer fails.
bool lie_apart(const Case& earlier, const Case& later, const Evaluate& evaluate);

}  // namespace wavefuzz
