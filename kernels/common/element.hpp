// Element types as launchers take them, at run time.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kernels {

/// The value of an enumeration whose names are listed in order.
template <class Enum, std::size_t kCount>
Enum enum_named(std::string_view name, const char* const (&names)[kCount]) {
  for (std::size_t i = 0; i < kCount; ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  throw std::invalid_argument("unknown option " + std::string(name));
}

enum class FloatType : std::uint8_t { fp32, fp16, bf16 };

inline FloatType float_type(std::string_view name) {
  return enum_named<FloatType>(name, {"fp32", "fp16", "bf16"});
}

constexpr int size_of(FloatType type) { return type == FloatType::fp32 ? 4 : 2; }

}  // namespace kernels
