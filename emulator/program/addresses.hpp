// Global memory has host addresses. Everything else lies in apertures that no host address reaches,
// each variable in a window of its own, so that running off one never lands in the next.
#pragma once

#include <cstdint>

namespace hipemu {

enum class Space : std::uint8_t { global, shared, lane_private, arguments, code };

constexpr std::uint64_t aperture(Space space) { return static_cast<std::uint64_t>(space) << 48; }

/// Rounds to the nearest aperture, so that an address just below one still belongs to it.
constexpr Space space_of(std::uint64_t address) {
  const std::uint64_t index = (address + (std::uint64_t{1} << 47)) >> 48;
  return index <= static_cast<unsigned>(Space::code) ? static_cast<Space>(index) : Space::global;
}

/// The low 32 bits identify a shared or private address, as they do on the hardware.
inline constexpr std::uint64_t kWindowBytes = 1 << 18;
inline constexpr std::uint64_t kWindows = (std::uint64_t{1} << 32) / kWindowBytes;
inline constexpr std::uint64_t kLargestVariable = kWindowBytes / 2;

constexpr std::uint64_t window_address(Space space, std::uint64_t index) {
  return aperture(space) + index * kWindowBytes + kWindowBytes / 4;
}
constexpr std::uint64_t window_index(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) / kWindowBytes;
}

/// The argument block: code object version 5's hidden arguments, the dispatch packet, and then the
/// kernel's own arguments.
namespace argument_offset {
inline constexpr std::uint32_t hidden = 0;
inline constexpr std::uint32_t group_count = 0;  // 3 x 32 bits
inline constexpr std::uint32_t group_size = 12;  // 3 x 16 bits
inline constexpr std::uint32_t grid_rank = 64;
inline constexpr std::uint32_t dynamic_shared_bytes = 120;
inline constexpr std::uint32_t dispatch = 256;
inline constexpr std::uint32_t dispatch_group_size = dispatch + 4;  // 3 x 16 bits
inline constexpr std::uint32_t dispatch_grid_size = dispatch + 12;  // 3 x 32 bits
inline constexpr std::uint32_t dispatch_shared_bytes = dispatch + 28;
inline constexpr std::uint32_t kernel = 512;
}  // namespace argument_offset

}  // namespace hipemu
