// What `wavefuzz mutate` prints.
#pragma once

#include "fuzz/cli/verbs.hpp"
#include "fuzz/mutation/trial.hpp"

namespace wavefuzz {

/// The name that --only takes, and the target without its folder.
std::string short_name(const Mutant& mutant);
std::string fate_text(const Trial& trial);

/// Prints the survivors and the score, completes `json`, and returns the exit status.
int give_score(const Options& options, Json json, const std::vector<Mutant>& mutants,
               const std::vector<Trial>& trials, bool interrupted);

}  // namespace wavefuzz
