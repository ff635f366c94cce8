#pragma once

#include "fuzz/base/process.hpp"
#include "fuzz/targets/home.hpp"

namespace wavefuzz {

bool is_source(const fs::path& word);

/// The command that builds HIP source for a platform. `arguments` are as hipcc takes them, with
/// `--wave 32|64` and `--coverage` besides.
Command compile_command(Platform platform, const std::vector<std::string>& arguments);

/// What bundled kernels are built with, and so users' targets and reproducers too.
std::vector<std::string> kernel_flags();

}  // namespace wavefuzz
