#include "fuzz/targets/chip.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "fuzz/base/error.hpp"

namespace wavefuzz {
namespace {

constexpr std::array<std::string_view, 3> chips{default_chip, "gfx950", "gfx1100"};

}  // namespace

std::string emulated_chip() {
  const char* chip = std::getenv("HIPEMU_CHIP");
  return chip != nullptr ? chip : default_chip;
}

void emulate_chip(const std::string& chip) {
  if (std::ranges::count(chips, chip) == 0)
    throw input_error("the emulator has no chip {}; give one of {}", chip, fmt::join(chips, ", "));
  setenv("HIPEMU_CHIP", chip.c_str(), 1);
}

std::string chip_named_by(const std::vector<std::string>& flags) {
  for (const std::string_view chip : chips) {
    const auto names_it = [&](const std::string& flag) {
      return flag.starts_with("--offload-arch=") && flag.find(chip) != flag.npos;
    };
    if (std::ranges::any_of(flags, names_it)) return std::string(chip);
  }
  return emulated_chip();
}

std::string chip_in(const std::string& description) {
  for (const std::string_view chip : chips) {
    if (description.starts_with(fmt::format("emulator ({} ", chip))) return std::string(chip);
  }
  return "";
}

}  // namespace wavefuzz
