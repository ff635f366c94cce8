// A core multiplies 32 of depth into a panel of up to 64 x 64 sums, with 256 threads. This one uses
// plain fused multiply-adds in ascending depth, so its every bit is defined.
#pragma once

#include "kernels/gemm/pieces.hpp"

namespace kernels {

constexpr int kGemmThreads = 256;
constexpr int kPanelSize = 64;
constexpr int kFragmentRows = 16;
constexpr int kFragments = kPanelSize / kFragmentRows;
constexpr int kStepPieces = 4;

/// A thread's sums: two pairs of adjacent columns in every 16 rows. For int8 they hold int32 bits.
struct Sums {
  float at[kFragments][4];
};

/// Where a pair lies in the first 16 rows of a panel.
struct Place {
  int row, column;
};

/// Activations in shared memory, from the first piece of a step.
struct StagedRows {
  const Piece* pieces;
  int pitch;
  int rows;  ///< Rows after these, up to a whole fragment, are zero.

  __device__ const Piece& at(int row, int piece) const { return pieces[row * pitch + piece]; }
};

struct FmaCore {
  __device__ static Encoding input_encoding(Encoding activations, Encoding /*weights*/) {
    return activations == Encoding::fp16 ? Encoding::fp16 : Encoding::bf16;
  }

  __device__ static Place place(int pair) {
    const int thread = threadIdx.x;
    return {thread / 32 + 8 * pair, thread % 32 * 2};
  }

  /// `weights(column, piece)` loads a piece of this step, in `encoding`. Every thread must call it.
  template <class Weights>
  __device__ static void step(Sums& sums, const StagedRows& staged, Weights weights,
                              Encoding encoding, bool integer) {
    // Eight threads use each piece of the weights, so one decodes it for all.
    __shared__ Piece decoded[kStepPieces][kPanelSize];
    static_assert(kStepPieces * kPanelSize == kGemmThreads);
    const int thread = threadIdx.x;
    decoded[thread / kPanelSize][thread % kPanelSize] =
        weights(thread % kPanelSize, thread / kPanelSize);
    __syncthreads();

#pragma unroll 1
    for (int piece = 0; piece < kStepPieces && place(0).row < staged.rows; ++piece) {
      const Floats columns[2] = {unpack(decoded[piece][place(0).column], encoding),
                                 unpack(decoded[piece][place(0).column + 1], encoding)};
#pragma unroll
      for (int i = 0; i < 2 * kFragments; ++i) {
        const int row = i / 2 * kFragmentRows + place(i % 2).row;
        if (row >= staged.rows) continue;
        const Floats activations = unpack(staged.at(row, piece), encoding);
#pragma unroll
        for (int c = 0; c < 2; ++c) {
          // Eight products of int8 are exact in fp32, where a whole row of them is not.
          float& sum = sums.at[i / 2][i % 2 * 2 + c];
          const float chain = dot(activations, columns[c], integer ? 0.0f : sum);
          sum = integer ? __int_as_float(__float_as_int(sum) + static_cast<int>(chain)) : chain;
        }
      }
    }
    __syncthreads();
  }

 private:
  struct Floats {
    float at[kPieceElements];
  };

  template <class T>
  __device__ static Floats unpack_as(const Piece& piece) {
    Floats floats;
#pragma unroll
    for (int i = 0; i < kPieceElements; ++i) {
      floats.at[i] = widen(T{static_cast<std::uint16_t>(piece.word[i / 2] >> (i % 2 * 16))});
    }
    return floats;
  }

  __device__ static Floats unpack(Piece piece, Encoding encoding) {
    return encoding == Encoding::fp16 ? unpack_as<Half>(piece) : unpack_as<BFloat16>(piece);
  }

  __device__ static float dot(const Floats& a, const Floats& b, float sum) {
#pragma unroll
    for (int i = 0; i < kPieceElements; ++i) sum = fmaf(a.at[i], b.at[i], sum);
    return sum;
  }
};

}  // namespace kernels
