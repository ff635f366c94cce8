#pragma once

#include "fuzz/oracles/verdict.hpp"
#include "fuzz/store/finding.hpp"
#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

/// For a case that has not failed, so that there is nothing to verify.
Reproducer without_failure(const Verdict& verdict);

const char* reproducer_name(const BuiltTarget& target);

/// Writes `folder`/repro.hip, or test_repro.py, after building it for the runner's device and
/// trying it there. Its first lines say how that went. `verdict` is the case's own on this target.
Reproducer write_reproducer(const Runner& runner, const std::string& device,
                            const BuiltTarget& target, const Json& c, const Verdict& verdict,
                            const fs::path& folder);

}  // namespace wavefuzz
