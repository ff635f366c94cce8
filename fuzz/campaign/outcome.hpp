// The one judgement of whether a command may pass. Every verb and report shows what this decides.
#pragma once

#include "fuzz/campaign/progress.hpp"

namespace wavefuzz {

/// A run that fuzzes must pass this many cases of each target, unless --cases asks for few.
std::uint64_t least_passes_for(std::uint64_t cases);

/// All that is known of one target.
struct TargetEvidence {
  std::vector<Proof> proofs{};  ///< One for each kind of device, of the build that it ran last.
  std::size_t failures = 0, known = 0;  ///< Its open findings.
  std::vector<fs::path> unfinished{};
};

/// What keeps a command from passing, though it is no finding.
struct Problem {
  std::string target{};  ///< Empty if it is no one target's.
  std::string text{};
  ExitStatus status = machine_cannot;
  bool is_unproven = false;  ///< Nothing went wrong, but too little was checked.
};
WAVEFUZZ_JSON_FIELDS(Problem, target, text, status)

struct Outcome {
  std::size_t failures = 0;
  std::vector<Problem> problems{};
  std::vector<std::string> warnings{};  ///< What went unchecked, and does not stop a pass.
  std::vector<std::string> notes{};     ///< What targets declined, and what may not be portable.
  Json omissions = Json::array(), out_of_reach = Json::array();  ///< The same, for programs.

  ExitStatus status() const;
  std::vector<Problem> problems_of(const std::string& target) const;
};

/// A target passes only on evidence that it was checked. `problems` and `warnings` are the
/// command's own.
Outcome decide(const std::map<std::string, TargetEvidence>& targets, std::vector<Problem> problems,
               std::vector<std::string> warnings);

/// The fields that it adds to a verb's JSON.
Json outcome_json(const Outcome& outcome);

}  // namespace wavefuzz
