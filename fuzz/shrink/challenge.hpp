// Trying the cases that could refute a condition, until none does.
#pragma once

#include "fuzz/generate/condition.hpp"
#include "fuzz/generate/pace.hpp"
#include "fuzz/shrink/shrink.hpp"

namespace wavefuzz {

/// The last calls of the cases that have been tried.
struct Samples {
  std::vector<Params> failing{}, passing{};

  void add(const Case& c, const Verdict& verdict);
};

/// A condition for the failure of `minimized`, which `samples` must hold; they gain each case that
/// is tried. It starts with those of the clauses `given` that hold of every failure.
Condition tested_condition(const Case& minimized, const FailureKind& kind,
                           const std::vector<Clause>& given, Samples& samples, const Pace& pace,
                           const Evaluate& evaluate);

}  // namespace wavefuzz
