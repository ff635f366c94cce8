// Replaying and minimizing, each in workers of its own.
#pragma once

#include "fuzz/campaign/targets.hpp"
#include "fuzz/core/cause.hpp"

namespace wavefuzz {

std::vector<Verdict> replay(const Seat& seat, const BuiltTarget& target, const Json& cases,
                            Effort effort,
                            const std::function<void(const Verdict&)>& on_verdict = {});
Verdict replay_one(const Seat& seat, const BuiltTarget& target, const Json& c, Effort effort);

struct Minimization {
  Json minimized{}, nearest_passing{};
  Failure failure{};
  std::vector<std::string> crossings{};
  int evaluations = 0;
  Cause cause{};
};
WAVEFUZZ_JSON_FIELDS(Minimization, minimized, nearest_passing, failure, crossings, evaluations,
                     cause)

/// `verdict` is the failure of `c` under `effort`. After `most_seconds` it settles for what it has.
Minimization minimize(const Seat& seat, const BuiltTarget& target, const Json& c,
                      const Verdict& verdict, Effort effort, double most_seconds);

/// The minimized failure, what lies just short of it, and what separates the two.
std::string describe(const Minimization& minimization);

}  // namespace wavefuzz
