// What the GEMMs multiply, as launchers take it. docs/operators/preshuffle.md has the layouts.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>

#include "kernels/common/element.hpp"

namespace kernels {

enum class Encoding : std::uint8_t { bf16, fp16, e4m3fnuz, e4m3fn, int8, int4, fp4 };

enum class Scaling : std::uint8_t {
  none,
  row,    ///< An fp32 factor for each row of either operand.
  block,  ///< fp32 for each 128 of depth: by activation row, and by 128 weight rows.
  mx,     ///< e8m0 for each 32 of depth and each row.
};

enum class MathPath : std::uint8_t {
  fma,     ///< One fused multiply-add after another, in ascending depth.
  matrix,  ///< Matrix cores, where the chip has them.
};

inline Encoding encoding(std::string_view name) {
  return enum_named<Encoding>(
      name, {"bf16", "fp16", "fp8_e4m3fnuz", "fp8_e4m3fn", "int8", "int4", "fp4"});
}
inline Scaling scaling(std::string_view name) {
  return enum_named<Scaling>(name, {"none", "row", "block", "mx"});
}
inline MathPath math_path(std::string_view name) {
  return enum_named<MathPath>(name, {"fma", "matrix"});
}

struct GemmTypes {
  Encoding activations = Encoding::bf16;
  Encoding weights = Encoding::bf16;
  Scaling scaling = Scaling::none;
  FloatType output = FloatType::bf16;
  MathPath path = MathPath::matrix;
};

/// Matrices are aligned to 16 bytes, and the others to their elements. Each is under 4 GiB.
struct GemmOperands {
  const void* activations = nullptr;  ///< [activation_rows, depth]
  const void* weights = nullptr;      ///< [weight_rows, depth]
  const void* activation_scales = nullptr;
  const void* weight_scales = nullptr;
  const float* bias = nullptr;  ///< [weight_rows], or null.
  std::int64_t activation_rows = 0;
  std::int64_t weight_rows = 0;
  std::int64_t depth = 0;  ///< A multiple of 64, up to 65536.
};

/// A block's share of the output, and the depth that it stages at a time.
struct GemmTile {
  std::int64_t m = 64;
  std::int64_t n = 64;
  std::int64_t k = 128;
};

}  // namespace kernels
