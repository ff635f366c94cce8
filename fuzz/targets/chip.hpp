// The chip that the emulator stands for. It is one for a whole command, and for all that it starts.
#pragma once

#include <string>
#include <vector>

namespace wavefuzz {

inline constexpr const char* default_chip = "gfx942";

std::string emulated_chip();
/// Call it before any thread starts.
void emulate_chip(const std::string& chip);

/// The first that the emulator has among a compiler's `--offload-arch` flags, or else the present
/// one.
std::string chip_named_by(const std::vector<std::string>& flags);
/// Of a device's description. Empty unless that is an emulator's.
std::string chip_in(const std::string& description);

}  // namespace wavefuzz
