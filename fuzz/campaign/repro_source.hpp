// The text of repro.hip, and how to build it.
#pragma once

#include "fuzz/campaign/targets.hpp"

namespace wavefuzz {

/// The target's own source, the harness and the case.
std::string repro_source(const Seat& seat, const BuiltTarget& target, const WriteCase& request);

/// As hipcc takes them. Included files are quoted and definitions written out, so few are left.
std::vector<std::string> build_arguments(const BuiltTarget& target);

}  // namespace wavefuzz
