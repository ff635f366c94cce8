// Targets in a user's Python file, and their reproducers.
#pragma once

#include "fuzz/repro/repro.hpp"

namespace wavefuzz {

/// Every target in the file, once for each of its variants.
std::vector<BuiltTarget> python_targets(const fs::path& file, Platform platform);

/// Builds what the target needs, and reports mistakes in its operator before any case runs.
void inspect_python_target(const BuiltTarget& target);

/// As write_reproducer, but `folder`/test_repro.py.
Reproducer write_python_test(const Seat& seat, const std::string& device, const BuiltTarget& target,
                             const Json& c, const Verdict& verdict, const fs::path& folder);

}  // namespace wavefuzz
