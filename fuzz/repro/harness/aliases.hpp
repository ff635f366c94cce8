// The names by which the code under test knows a call.
#pragma once

#include "fuzz/repro/harness/harness.hpp"

namespace wavefuzz {
using Arguments = repro::Call;
using Call = repro::Call;
using Params = repro::Call;
using Tuner = repro::Call;
}  // namespace wavefuzz

namespace wf = wavefuzz;  // NOLINT(misc-unused-alias-decls)
