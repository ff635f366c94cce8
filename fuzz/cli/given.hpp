// The cases that `run` is given to check first: --corpus and --shapes.
#pragma once

#include "fuzz/campaign/campaign.hpp"
#include "fuzz/cli/verbs.hpp"

namespace wavefuzz {

/// Adds them to `settings`, each to the targets that it is for.
void add_given_cases(const Options& options, const std::vector<BuiltTarget>& targets,
                     CampaignSettings& settings);

}  // namespace wavefuzz
