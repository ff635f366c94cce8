#pragma once

#include <functional>
#include <optional>

#include "fuzz/model/case.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {

using Evaluate = std::function<Verdict(const Case&)>;

/// A power of two that lies between a passing case and a failing one.
struct Crossing {
  Measure measure;
  int power = 0;
  std::string text;  ///< "elements of x (rows × hidden) reaches 2^31"
};

/// The most telling first. Compares the last calls.
std::vector<Crossing> crossings(const Case& passing, const Case& failing);

/// A measure that is at 2^31 or 2^32 in every call that fails, and a little below in the largest
/// that passes. It stands in for a crossing where minimizing had no time to find one.
std::optional<Crossing> wrap_between(const std::vector<Params>& passing,
                                     const std::vector<Params>& failing);

struct Shrunk {
  Case minimized;
  Case sized;  ///< Before it was made lighter and its data plainer, which the bug does not need.
  Verdict verdict;
  std::optional<Case> nearest_passing;  ///< Never one that was only sampled, or emptied.
  std::optional<Case> control;          ///< The same, or else one that was sampled.
  std::vector<Crossing> crossings;
  int evaluations = 0;
};

/// The simplest case found that fails in the same kind as `start`. The cases tried depend only on
/// the verdicts so far, so a search that a fault cut short resumes by replaying them.
/// `at_the_end` takes over once the sizes are settled, for a caller who has cut `evaluate` short.
Shrunk shrink(const Case& start, const Verdict& verdict, const Evaluate& evaluate,
              int most_evaluations, const Evaluate& at_the_end = {});

}  // namespace wavefuzz
