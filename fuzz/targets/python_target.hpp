// Targets in a user's Python file.
#pragma once

#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

/// Every target in the file, once for each of its variants.
/// Inferring an operator takes seconds, so where one target is `wanted`, others may be left out.
/// `draft` stands in for what wf.compare would infer for that one. Either may be empty.
std::vector<BuiltTarget> python_targets(const fs::path& file, Platform platform,
                                        const std::string& wanted = {},
                                        const std::string& draft = {});

}  // namespace wavefuzz
