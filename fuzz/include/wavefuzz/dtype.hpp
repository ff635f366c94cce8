#pragma once

#include <cstdint>
#include <string_view>

namespace wavefuzz {

/// Element types, spelled as in case files. Other narrow formats travel packed in uint8.
enum class DType : std::uint8_t {
  fp32,
  fp16,
  bf16,
  fp64,
  fp8_e4m3fn,
  fp8_e4m3fnuz,
  fp8_e5m2,
  fp8_e5m2fnuz,
  int8,
  uint8,
  int16,
  int32,
  uint32,
  int64,
  boolean,   ///< One byte, 0 or 1. Its name is "bool".
  fp4,       ///< Two e2m1 numbers in a byte, the first in the low bits. A shape counts bytes.
  fp8_e8m0,  ///< A power of two, as its exponent plus 127.
};

/// The coarsest type in which a kernel may hold intermediate values. Each allows the earlier ones.
enum class Precision : std::uint8_t { own, fp32, tf32, fp16, bf16 };

int size_of(DType dtype);
std::string_view name_of(DType dtype);
DType dtype_named(std::string_view name);

/// The bits of the nearest value of `dtype`, ties to even.
std::uint64_t to_bits(DType dtype, double value);

}  // namespace wavefuzz
