// The GEMMs. docs/operators/preshuffle.md and splitk.md give their contracts.
#pragma once

#include <cstdint>
#include <string_view>

#include "reference/numbers.hpp"

namespace reference {

enum class Encoding : std::uint8_t { bf16, fp16, e4m3fnuz, e4m3fn, int8, int4, fp4 };
enum class Scaling : std::uint8_t { none, row, block, mx };

Encoding encoding_named(std::string_view name);
Scaling scaling_named(std::string_view name);
int bits_of(Encoding encoding);

struct Matrix {
  Encoding encoding;
  const void* data;
  std::int64_t rows;
  const void* scales = nullptr;
};

/// Row-major activations times preshuffled weights, transposed.
struct Gemm {
  Matrix activations, weights;
  std::int64_t depth;
  Scaling scaling = Scaling::none;
  const float* bias = nullptr;
  Format output = Format::fp32;
};

void preshuffle_gemm(const Gemm& gemm, void* out);

struct SortedSlots {
  const std::int32_t* sorted_ids;
  const float* sorted_weights;  ///< May be null.
  const std::int32_t* expert_ids;
  std::int64_t entries_in_use, block_rows, tokens, top_k, experts;
};

enum class Activation : std::uint8_t { silu, swiglu };

void moe_gemm_stage1(const Gemm& gemm, const SortedSlots& slots, Activation activation,
                     bool interleaved, void* out);

/// `atomic` rounds each sum to the output's type, where the other mode sums in fp32.
void moe_gemm_stage2(const Gemm& gemm, const SortedSlots& slots, bool atomic, void* out);

/// Every array but `out` is bf16, and `bias` may be null.
struct SplitK {
  const void *a, *b, *bias;
  std::int64_t m, n, k, splits;
  bool preshuffled;
  Format output;
};

void splitk_gemm(const SplitK& problem, void* out);

}  // namespace reference
