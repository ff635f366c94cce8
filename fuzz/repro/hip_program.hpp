#pragma once

#include "fuzz/repro/repro.hpp"

namespace wavefuzz {

/// As write_reproducer, for a HIP target.
Reproducer write_hip_program(const Reproduction& r, const fs::path& folder);

}  // namespace wavefuzz
