// Targets in a user's Python file.
#pragma once

#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

/// Every target in the file, once for each of its variants.
std::vector<BuiltTarget> python_targets(const fs::path& file, Platform platform);

}  // namespace wavefuzz
