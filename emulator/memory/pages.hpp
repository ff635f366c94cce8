// Address space and pages from the operating system. Pages cost nothing until they are touched.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hipemu {

inline constexpr std::size_t kPageBytes = 4096;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Null if there is no room.
std::byte* reserve_pages(std::size_t bytes, bool accessible);
void unreserve_pages(void* base, std::size_t bytes);

/// Frees the pages that lie wholly inside a range. They then read as zero.
void discard_pages(void* base, std::size_t bytes);

/// Sets bytes to zero without touching more than a few pages.
void zero_pages(void* base, std::size_t bytes);

/// Memory without an address, which can be mapped at several. Named by an offset into one file.
std::uint64_t create_backing(std::size_t bytes);
void destroy_backing(std::uint64_t backing, std::size_t bytes);
bool map_backing(void* at, std::size_t bytes, std::uint64_t backing);
bool unmap_backing(void* at, std::size_t bytes);

}  // namespace hipemu
