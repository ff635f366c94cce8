#pragma once

#include "fuzz/repro/repro.hpp"

namespace wavefuzz {

/// As write_reproducer, for a target in a Python file.
Reproducer write_python_test(const Reproduction& r, const fs::path& folder);

}  // namespace wavefuzz
