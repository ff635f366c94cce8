// CDNA's dense matrix instructions, and which lane holds which element of their operands.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "program/chip.hpp"
#include "program/instruction.hpp"

namespace hipemu {

/// Where an element lives: the item-th value of a lane.
struct Holder {
  unsigned item;
  unsigned lane;
};

/// D = A B + C for each of `blocks` independent products of n x k by k x n.
///
/// Slots hold the items of A, then of B, then of C, which D replaces. Those of A and B are packed,
/// 64 bits to a slot. A scaled instruction is told the formats of A and B when it runs; each has
/// room for 8-bit items, and after those a slot for its scale.
struct MatrixShape {
  std::string_view name;  ///< After "llvm.amdgcn.mfma."
  unsigned n, k, blocks;
  Format a, b;
  std::optional<MatrixCores> only_on{};
  bool scaled = false;

  constexpr unsigned input_items() const { return n * k * blocks / kLanes; }
  constexpr unsigned output_items() const { return n * n * blocks / kLanes; }
  constexpr unsigned input_bits() const { return input_items() * bits_of(a); }
  constexpr unsigned input_slots() const { return (input_bits() + 63) / 64 + scaled; }
  constexpr bool is_xf32() const { return name.ends_with("xf32"); }

  /// A[outer][depth], and likewise B[depth][outer].
  constexpr Holder input(unsigned block, unsigned outer, unsigned depth) const {
    return {depth % input_items(), outer + n * (block + blocks * (depth / input_items()))};
  }

  /// Rows come in runs of four items (one for doubles), dealt out across the groups of n lanes.
  constexpr Holder output(unsigned block, unsigned row, unsigned column) const {
    if (a == Format::f64 && n == 4) return {0, column + 4 * block + 16 * row};
    const unsigned run = a == Format::f64 ? 1 : 4;
    const unsigned groups = kLanes / n;
    const unsigned dealt = (block * n + row) / run;
    return {dealt / groups * run + row % run, dealt % groups * n + column};
  }
};

inline constexpr auto kMatrixShapes = [] {
  using enum Format;
  using enum MatrixCores;
  return std::to_array<MatrixShape>({
      {"f32.32x32x1f32", 32, 1, 2, f32, f32},
      {"f32.16x16x1f32", 16, 1, 4, f32, f32},
      {"f32.4x4x1f32", 4, 1, 16, f32, f32},
      {"f32.32x32x2f32", 32, 2, 1, f32, f32},
      {"f32.16x16x4f32", 16, 4, 1, f32, f32},
      {"f32.32x32x4.xf32", 32, 4, 1, f32, f32, cdna3},
      {"f32.16x16x8.xf32", 16, 8, 1, f32, f32, cdna3},
      {"f32.32x32x4f16", 32, 4, 2, f16, f16},
      {"f32.16x16x4f16", 16, 4, 4, f16, f16},
      {"f32.4x4x4f16", 4, 4, 16, f16, f16},
      {"f32.32x32x8f16", 32, 8, 1, f16, f16},
      {"f32.16x16x16f16", 16, 16, 1, f16, f16},
      {"f32.32x32x4bf16.1k", 32, 4, 2, bf16, bf16},
      {"f32.16x16x4bf16.1k", 16, 4, 4, bf16, bf16},
      {"f32.4x4x4bf16.1k", 4, 4, 16, bf16, bf16},
      {"f32.32x32x8bf16.1k", 32, 8, 1, bf16, bf16},
      {"f32.16x16x16bf16.1k", 16, 16, 1, bf16, bf16},
      {"i32.32x32x4i8", 32, 4, 2, i8, i8},
      {"i32.16x16x4i8", 16, 4, 4, i8, i8},
      {"i32.4x4x4i8", 4, 4, 16, i8, i8},
      {"i32.32x32x16.i8", 32, 16, 1, i8, i8},
      {"i32.16x16x32.i8", 16, 32, 1, i8, i8},
      {"f32.16x16x32.fp8.fp8", 16, 32, 1, fp8, fp8},
      {"f32.16x16x32.fp8.bf8", 16, 32, 1, fp8, bf8},
      {"f32.16x16x32.bf8.fp8", 16, 32, 1, bf8, fp8},
      {"f32.16x16x32.bf8.bf8", 16, 32, 1, bf8, bf8},
      {"f32.32x32x16.fp8.fp8", 32, 16, 1, fp8, fp8},
      {"f32.32x32x16.fp8.bf8", 32, 16, 1, fp8, bf8},
      {"f32.32x32x16.bf8.fp8", 32, 16, 1, bf8, fp8},
      {"f32.32x32x16.bf8.bf8", 32, 16, 1, bf8, bf8},
      {"f64.16x16x4f64", 16, 4, 1, f64, f64},
      {"f64.4x4x4f64", 4, 4, 4, f64, f64},
      {"f32.16x16x32.f16", 16, 32, 1, f16, f16, cdna4},
      {"f32.32x32x16.f16", 32, 16, 1, f16, f16, cdna4},
      {"f32.16x16x32.bf16", 16, 32, 1, bf16, bf16, cdna4},
      {"f32.32x32x16.bf16", 32, 16, 1, bf16, bf16, cdna4},
      {"i32.16x16x64.i8", 16, 64, 1, i8, i8, cdna4},
      {"i32.32x32x32.i8", 32, 32, 1, i8, i8, cdna4},
      {"scale.f32.16x16x128.f8f6f4", 16, 128, 1, e4m3, e4m3, cdna4, true},
      {"scale.f32.32x32x64.f8f6f4", 32, 64, 1, e4m3, e4m3, cdna4, true},
  });
}();

}  // namespace hipemu
