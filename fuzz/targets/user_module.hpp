#pragma once

#include "fuzz/base/scratch.hpp"
#include "fuzz/targets/home.hpp"

namespace wavefuzz {

/// For builds that outlive a campaign.
fs::path cache_folder();

/// The shared library for a user's HIP file, from the cache if neither the file nor anything that
/// it includes has changed. A library that the user built is returned as it is.
fs::path build_user_module(const fs::path& file, Platform platform);

/// The kernels of a bundled target, through the same cache. The build has only the default chip's.
fs::path build_for_emulated_chip(const std::string& target, const std::string& operator_name);

/// The words of WAVEFUZZ_FLAGS, such as -I and -D, for users' files and their reproducers.
std::vector<std::string> user_flags();

}  // namespace wavefuzz
