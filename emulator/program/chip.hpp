// The chips that can be emulated. Whatever differs between them is a member of Chip, so that no
// other code has to ask which chip it is.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "program/instruction.hpp"

namespace hipemu {

/// Each generation has its own matrix instructions, and its own way to round their sums.
enum class MatrixCores : std::uint8_t { none, cdna3, cdna4 };

struct Chip {
  const char* architecture;
  int major, minor;
  std::uint32_t wave_size;
  int compute_units;
  std::uint64_t memory_bytes;
  std::uint32_t shared_bytes;  ///< Of one compute unit. One workgroup may take all of it.
  MatrixCores matrix_cores = MatrixCores::none;
  /// Whether a buffer descriptor has a field that says how its bound is checked.
  bool descriptor_selects_check = false;
};

/// The first chip of each wave size is the default for that size.
inline constexpr auto kChips = std::to_array<Chip>({
    // Instinct MI300X
    {.architecture = "gfx942",
     .major = 9,
     .minor = 4,
     .wave_size = 64,
     .compute_units = 304,
     .memory_bytes = std::uint64_t{192} << 30,
     .shared_bytes = 64 << 10,
     .matrix_cores = MatrixCores::cdna3},
    // Instinct MI355X
    {.architecture = "gfx950",
     .major = 9,
     .minor = 5,
     .wave_size = 64,
     .compute_units = 256,
     .memory_bytes = std::uint64_t{288} << 30,
     .shared_bytes = 160 << 10,
     .matrix_cores = MatrixCores::cdna4},
    // Radeon RX 7900 XTX
    {.architecture = "gfx1100",
     .major = 11,
     .minor = 0,
     .wave_size = 32,
     .compute_units = 48,
     .memory_bytes = std::uint64_t{24} << 30,
     .shared_bytes = 64 << 10,
     .descriptor_selects_check = true},
});

/// Null if no chip has this name. Target features, as in "gfx942:xnack-", are ignored.
constexpr const Chip* find_chip(std::string_view name) {
  name = name.substr(0, name.find(':'));
  const auto* chip = std::ranges::find(kChips, name, &Chip::architecture);
  return chip == kChips.end() ? nullptr : chip;
}

}  // namespace hipemu
