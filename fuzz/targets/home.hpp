// The tree that this program runs from: a build directory or an installation, which look alike.
#pragma once

#include <string>
#include <vector>

#include "fuzz/base/files.hpp"

namespace wavefuzz {

enum class Platform : std::uint8_t { emulator, amd, nvidia };
std::string name_of(Platform platform);

fs::path own_executable();
/// Holds `worker`, `drivers/` and `kernels/`.
fs::path library_folder(Platform platform);
/// Copies of the sources that reproducers quote and users' files include.
fs::path source_folder();
/// The files that a defect's patch changes.
fs::path overlay_folder(const std::string& target);

/// Why this tree has nothing for the platform. Empty if it has.
std::string why_unsupported(Platform platform);

/// The lines of a file in the platform's folder that the build wrote, such as a compiler's words.
std::vector<std::string> build_record(Platform platform, const std::string& name);

/// In a build directory, brings the worker and these parts of it up to date, such as
/// "driver-moe_permute". So a first run builds only what it needs, and none runs stale kernels.
void build(Platform platform, const std::vector<std::string>& parts);

}  // namespace wavefuzz
