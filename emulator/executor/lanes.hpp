// Rows and masks of lanes, as the host's SIMD unit sees them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "program/instruction.hpp"

namespace hipemu {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

using Mask = u64;
inline constexpr Mask kAllLanes = ~Mask{0};

/// A row is not aligned to its whole size, which the build tells clang with -fmax-type-align.
template <class T>
using Lanes = T __attribute__((ext_vector_type(kLanes)));

struct alignas(64) Row {
  std::array<std::byte, kRowBytes> bytes;
};

constexpr Mask lane_bit(unsigned lane) { return Mask{1} << lane; }
constexpr bool has_lane(Mask mask, u64 lane) { return lane < kLanes && (mask >> lane & 1); }
constexpr unsigned first_lane(Mask mask) { return std::countr_zero(mask); }

/// `for (unsigned lane : each(mask))`, ascending.
struct each {
  Mask mask;
  each begin() const { return *this; }
  each end() const { return {0}; }
  unsigned operator*() const { return first_lane(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const each&) const = default;
};

template <class T>
[[gnu::always_inline]] inline Lanes<T>& as_lanes(T* row) {
  return *reinterpret_cast<Lanes<T>*>(row);
}

template <class T>
[[gnu::always_inline]] inline const Lanes<T>& as_lanes(const T* row) {
  return *reinterpret_cast<const Lanes<T>*>(row);
}

/// The lanes where a comparison of rows holds.
[[gnu::always_inline]] inline Mask mask_of(const auto& comparison) {
  return __builtin_bit_cast(Mask, __builtin_convertvector(comparison, Lanes<bool>));
}

/// to = mask ? yes : no
template <class T>
[[gnu::always_inline]] inline void blend(T* to, Mask mask, const Lanes<T>& yes,
                                         const Lanes<T>& no) {
  const auto chosen = __builtin_convertvector(__builtin_bit_cast(Lanes<bool>, mask), Lanes<T>);
  as_lanes(to) = chosen != 0 ? yes : no;
}

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

constexpr u64 low_bits(unsigned count) { return count < 64 ? (u64{1} << count) - 1 : ~u64{0}; }

}  // namespace hipemu
