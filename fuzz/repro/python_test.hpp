#pragma once

#include "fuzz/repro/repro.hpp"

namespace wavefuzz {

/// As write_reproducer, for a target in a Python file.
Reproducer write_python_test(const Runner& runner, const std::string& device,
                             const BuiltTarget& target, const Json& c, const Verdict& verdict,
                             const fs::path& folder);

}  // namespace wavefuzz
