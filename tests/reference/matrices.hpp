#pragma once

#include "tests/reference/values.hpp"

/// Lays row-major bytes out by the documented formula.
inline Bytes preshuffled(const Bytes& plain, std::size_t row_bytes) {
  Bytes shuffled(plain.size());
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const std::size_t n = i / row_bytes;
    const std::size_t c = i % row_bytes;
    shuffled[n / 16 * 16 * row_bytes + c / 16 * 256 + n % 16 * 16 + c % 16] = plain[i];
  }
  return shuffled;
}
