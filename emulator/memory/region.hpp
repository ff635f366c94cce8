#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "memory/definedness.hpp"
#include "memory/lazy_contents.hpp"
#include "program/addresses.hpp"

namespace hipemu {

/// Bytes that a kernel may touch: an allocation, a declared buffer or a variable.
struct Region {
  std::string name;
  Space space = Space::global;
  std::uint64_t begin = 0;  ///< As a kernel sees it.
  std::uint64_t size = 0;
  std::byte* host = nullptr;  ///< Private memory has each lane's copy after the one before.
  bool writable = true;
  bool declared = false;
  std::unique_ptr<LazyContents> lazy{};
  Definedness definedness{};

  bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return bytes <= size && address - begin <= size - bytes;
  }
  std::uint64_t lane_stride() const { return space == Space::lane_private ? size : 0; }

  /// How far an address is from the nearest byte.
  std::uint64_t distance(std::uint64_t address) const {
    if (holds(address, 1)) return 0;
    return address < begin ? begin - address : address - (begin + size) + 1;
  }
};

inline Region global_region(std::string name, void* base, std::size_t bytes) {
  return {.name = std::move(name),
          .begin = reinterpret_cast<std::uintptr_t>(base),
          .size = bytes,
          .host = static_cast<std::byte*>(base)};
}

/// What uninitialized shared and private memory holds. 0x7F is a NaN in half, and huge in any other
/// type, so it spoils a value. But a guard or a buffer's bound discards a huge index, and not a 0.
inline std::byte uninitialized_byte(std::uint64_t seed) {
  return seed % 4 == 3 ? std::byte{0} : std::byte{0x7F};
}

}  // namespace hipemu
