// Small tensors written out as numbers.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "reference/numbers.hpp"

using Floats = std::vector<float>;
using Bytes = std::vector<std::uint8_t>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Equal, with NaN equal to NaN and the zeros apart.
inline bool same(float a, float b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

inline std::size_t width_of(reference::Format format) {
  return format == reference::Format::fp32 ? 4 : 2;
}

inline Bytes encoded(reference::Format format, const Floats& values) {
  Bytes bytes(values.size() * width_of(format));
  reference::store(format, values, bytes.data(), 0);
  return bytes;
}

inline Floats decoded(reference::Format format, const Bytes& bytes) {
  Floats values(bytes.size() / width_of(format));
  reference::load(format, bytes.data(), 0, values);
  return values;
}
