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

/// A field of one of the hardware's status registers.
struct StatusField {
  std::uint8_t number = 0, first_bit = 0, bits = 0;
};

struct Chip {
  const char* architecture;
  int major, minor;
  std::uint32_t wave_size;
  int compute_units;
  std::uint64_t memory_bytes;
  std::uint32_t shared_bytes;  ///< Of one compute unit. One workgroup may take all of it.
  std::uint32_t dies = 1;      ///< Workgroups are dealt out to them in turn.
  /// Where a wave reads its die, its shader engine and its compute unit within that engine.
  std::array<StatusField, 3> location{};
  MatrixCores matrix_cores = MatrixCores::none;
  bool has_ocp_formats = false;          ///< Otherwise the 8-bit floats are FNUZ.
  std::uint32_t widest_direct_load = 0;  ///< The bytes that a lane can load straight into LDS.
  /// Whether an instruction with a 16-bit result always leaves the rest of its register alone.
  bool keeps_other_half = false;
  /// Whether a buffer descriptor has a field that says how its bound is checked.
  bool descriptor_selects_check = false;

  /// What an instruction that is named for fp8 or bf8 takes here.
  constexpr Format own(Format format) const { return has_ocp_formats ? ocp_twin(format) : format; }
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
     .dies = 8,
     .location = {{{20, 0, 4}, {4, 13, 3}, {4, 8, 4}}},
     .matrix_cores = MatrixCores::cdna3,
     .widest_direct_load = 4},
    // Instinct MI355X
    {.architecture = "gfx950",
     .major = 9,
     .minor = 5,
     .wave_size = 64,
     .compute_units = 256,
     .memory_bytes = std::uint64_t{288} << 30,
     .shared_bytes = 160 << 10,
     .dies = 8,
     .location = {{{20, 0, 4}, {4, 13, 3}, {4, 8, 4}}},
     .matrix_cores = MatrixCores::cdna4,
     .has_ocp_formats = true,
     .widest_direct_load = 16},
    // Radeon RX 7900 XTX
    {.architecture = "gfx1100",
     .major = 11,
     .minor = 0,
     .wave_size = 32,
     .compute_units = 48,
     .memory_bytes = std::uint64_t{24} << 30,
     .shared_bytes = 64 << 10,
     .keeps_other_half = true,
     .descriptor_selects_check = true},
});

/// Null if no chip has this name. Target features, as in "gfx942:xnack-", are ignored.
constexpr const Chip* find_chip(std::string_view name) {
  name = name.substr(0, name.find(':'));
  const auto* chip = std::ranges::find(kChips, name, &Chip::architecture);
  return chip == kChips.end() ? nullptr : chip;
}

}  // namespace hipemu
