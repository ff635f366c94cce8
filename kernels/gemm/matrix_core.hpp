// The core that runs on matrix instructions: MFMA on CDNA, mma.sync on NVIDIA.
//
// Either one spreads a row's depth over four lanes. Which depths a lane holds does not matter while
// both operands agree, so each of the four takes one whole piece of the step.
#pragma once

#include "kernels/gemm/fma_core.hpp"

namespace kernels {

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)

/// A wave owns 16 columns. Weights go in as the first operand, which leaves each lane with four
/// adjacent columns of one row.
struct MatrixCore {
  __device__ static Encoding input_encoding(Encoding activations,
                                            [[maybe_unused]] Encoding weights) {
#if defined(__gfx942__)
    if (weights == Encoding::e4m3fnuz) return weights;
#elif defined(__gfx950__)
    if (weights == Encoding::e4m3fn) return weights;
#endif
    const bool native = activations == Encoding::fp16 || activations == Encoding::int8;
    return native ? activations : Encoding::bf16;
  }

  __device__ static Place place(int pair) {
    const int thread = threadIdx.x;
    return {thread % 16, thread / 16 * 4 + 2 * pair};
  }

  template <class Weights>
  __device__ static void step(Sums& sums, const StagedRows& staged, Weights weights,
                              Encoding encoding, bool /*integer*/) {
    const int wave = threadIdx.x / 64;
    const int lane = threadIdx.x % 64;
    const Piece column = weights(16 * wave + lane % 16, lane / 16);
#pragma unroll
    for (int f = 0; f < kFragments; ++f) {
      if (f * kFragmentRows >= staged.rows) continue;
      const Piece row = staged.at(f * kFragmentRows + lane % 16, lane / 16);
      const Floats result = mfma(column, row, bit_cast<Floats>(sums.at[f]), encoding);
#pragma unroll
      for (int i = 0; i < 4; ++i) sums.at[f][i] = result[i];
    }
  }

 private:
  using Floats = float __attribute__((ext_vector_type(4)));
  using Ints = int __attribute__((ext_vector_type(4)));
  using Halves = _Float16 __attribute__((ext_vector_type(4)));
  using Shorts = short __attribute__((ext_vector_type(4)));

  template <class T>
  __device__ static T half(const Piece& piece, int which) {
    const std::uint32_t words[] = {piece.word[2 * which], piece.word[2 * which + 1]};
    return bit_cast<T>(words);
  }

  __device__ static Floats mfma(const Piece& a, const Piece& b, Floats c, Encoding encoding) {
    if (encoding == Encoding::fp16) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        c = __builtin_amdgcn_mfma_f32_16x16x16f16(half<Halves>(a, i), half<Halves>(b, i), c, 0, 0,
                                                  0);
      }
      return c;
    }
    if (encoding == Encoding::bf16) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        c = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(half<Shorts>(a, i), half<Shorts>(b, i), c, 0,
                                                      0, 0);
      }
      return c;
    }
    auto ints = bit_cast<Ints>(c);
#ifdef __gfx90a__
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      ints = __builtin_amdgcn_mfma_i32_16x16x16i8(a.word[i], b.word[i], ints, 0, 0, 0);
    }
#else
    const auto a_bytes = half<long>(a, 0);
    const auto b_bytes = half<long>(b, 0);
    if (encoding != Encoding::int8) {
      return __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(a_bytes, b_bytes, c, 0, 0, 0);
    }
    ints = __builtin_amdgcn_mfma_i32_16x16x32_i8(a_bytes, b_bytes, ints, 0, 0, 0);
#endif
    return bit_cast<Floats>(ints);
  }
};

#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

// Takes words i and i + 1 of the pieces of rows r and r + 8, and of one column.
#define KERNELS_MMA(shape_and_types, constraint, c, i)                                  \
  asm volatile("mma.sync.aligned." shape_and_types                                      \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"       \
               : constraint(c[0]), constraint(c[1]), constraint(c[2]), constraint(c[3]) \
               : "r"(upper.word[i]), "r"(lower.word[i]), "r"(upper.word[i + 1]),        \
                 "r"(lower.word[i + 1]), "r"(column.word[i]), "r"(column.word[i + 1]))

/// A warp owns 8 columns.
struct MatrixCore {
  __device__ static Encoding input_encoding(Encoding activations, Encoding weights) {
    // Ada has the fp8 instruction too, but keeps only 13 bits of its sums.
    if (__CUDA_ARCH__ >= 900 && weights == Encoding::e4m3fn) return weights;
    const bool native = activations == Encoding::fp16 || activations == Encoding::int8;
    return native ? activations : Encoding::bf16;
  }

  __device__ static Place place(int pair) {
    const int thread = threadIdx.x;
    return {thread % 32 / 4 + 8 * pair, thread / 32 * 8 + thread % 4 * 2};
  }

  template <class Weights>
  __device__ static void step(Sums& sums, const StagedRows& staged, Weights weights,
                              Encoding encoding, bool /*integer*/) {
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const Piece column = weights(8 * warp + lane / 4, lane % 4);
    __syncwarp();
#pragma unroll
    for (int f = 0; f < kFragments; ++f) {
      if (f * kFragmentRows >= staged.rows) continue;
      const int row = f * kFragmentRows + lane / 4;
      mma(staged.at(row, lane % 4), staged.at(row + 8, lane % 4), column, sums.at[f], encoding);
    }
  }

 private:
  __device__ static void mma(Piece upper, Piece lower, Piece column, float (&c)[4],
                             Encoding encoding) {
    if (encoding == Encoding::fp16) {
      KERNELS_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", c, 0);
      KERNELS_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", c, 2);
    } else if (encoding == Encoding::bf16) {
      KERNELS_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", c, 0);
      KERNELS_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", c, 2);
    } else if (encoding == Encoding::int8) {
      int ints[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) ints[i] = __float_as_int(c[i]);
      KERNELS_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r", ints, 0);
#pragma unroll
      for (int i = 0; i < 4; ++i) c[i] = __int_as_float(ints[i]);
    } else {
#if __CUDA_ARCH__ >= 900
      KERNELS_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f", c, 0);
#endif
    }
  }
};

#undef KERNELS_MMA

#else

/// RDNA and older chips, and the host's pass, which needs only the name.
struct MatrixCore : FmaCore {};

#endif

}  // namespace kernels
