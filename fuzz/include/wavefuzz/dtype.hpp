#pragma once

#include <cstdint>
#include <string_view>

namespace wavefuzz {

/// Element types, spelled as in case files. Narrower formats travel packed in uint8.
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
};

int size_of(DType dtype);
std::string_view name_of(DType dtype);
DType dtype_named(std::string_view name);

/// The bits of the nearest value of `dtype`, ties to even.
std::uint64_t to_bits(DType dtype, double value);

}  // namespace wavefuzz
