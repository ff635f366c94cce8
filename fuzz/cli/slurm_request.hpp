// What a job asks of Slurm, given the user's own options for sbatch.
#pragma once

#include <string>
#include <vector>

#include "fuzz/cli/verbs.hpp"

namespace wavefuzz {

/// Cores and memory for a task's workers, unless the user has asked for them.
std::vector<std::string> task_resources(const Options& options);

/// The user's options without those that ask for resources, and the little that a report needs.
std::vector<std::string> report_options(const Options& options);

/// Through these, too, sbatch can be told to ask for GPUs.
const std::vector<std::string>& gpu_variables();

}  // namespace wavefuzz
