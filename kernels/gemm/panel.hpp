// The main loop of every GEMM. A block covers its tile one panel at a time. Activations go through
// shared memory, since every wave needs all of them; the core fetches the weights that it needs.
#pragma once

#include <algorithm>

#include "kernels/gemm/matrix_core.hpp"
#include "kernels/gemm/product.hpp"

namespace kernels {

/// One piece more than a row holds, so that the rows of a fragment start in different banks.
__host__ __device__ constexpr int staged_pitch(int tile_depth) {
  return tile_depth / kPieceElements + 1;
}

inline std::size_t staged_bytes(const GemmTile& tile) {
  return std::min<std::int64_t>(tile.m, kPanelSize) * staged_pitch(tile.k) * sizeof(Piece);
}

/// Up to 64 rows by 64 columns. Both maps take a place in the panel and give a row of an operand.
template <class Core, class ActivationRow, class WeightRow>
struct Panel {
  const Product& product;
  int rows;
  ActivationRow activation_row;
  WeightRow weight_row;

  /// Calls `visit(row, column, fragment, index)` for this thread's pairs. The pair's sums are
  /// at[fragment][index] and the one after it.
  template <class Visit>
  __device__ void for_each_pair(Visit visit) const {
#pragma unroll
    for (int i = 0; i < 2 * kFragments; ++i) {
      const Place place = Core::place(i % 2);
      const int row = i / 2 * kFragmentRows + place.row;
      if (row < rows) visit(row, place.column, i / 2, i % 2 * 2);
    }
  }

  /// Adds the products from depth `begin` to `end` into `sums`, and calls `after_step(k)` after the
  /// 32 from k. Every thread of the block must call it.
  template <class AfterStep>
  __device__ void accumulate(Sums& sums, int begin, int end, AfterStep after_step) const {
    extern __shared__ Piece staged[];
    const Product& p = product;
    const Encoding encoding = Core::input_encoding(p.types.activations, p.types.weights);
    const bool integer = p.types.activations == Encoding::int8;
    const int pitch = staged_pitch(p.tile_depth);
    const int padded_rows = (rows + kFragmentRows - 1) / kFragmentRows * kFragmentRows;

    for (int tile = begin; tile < end; tile += p.tile_depth) {
      const int pieces = min(p.tile_depth, end - tile) / kPieceElements;
      for (int i = threadIdx.x; i < padded_rows * pieces; i += kGemmThreads) {
        const int row = i / pieces;
        const int piece = i % pieces;
        Piece values{};
        if (row < rows) {
          const std::uint32_t offset =
              p.activation_offset(activation_row(row), tile + piece * kPieceElements);
          values = recode(load_piece(p.activations, p.types.activations, offset),
                          p.types.activations, encoding);
        }
        staged[row * pitch + piece] = values;
      }
      __syncthreads();

#pragma unroll 1
      for (int first = 0; first < pieces; first += kStepPieces) {
        const int k = tile + first * kPieceElements;
        const auto weights = [&](int column, int piece) {
          const std::uint32_t offset =
              p.weight_offset(weight_row(column), k + piece * kPieceElements);
          return recode(load_piece(p.weights, p.types.weights, offset), p.types.weights, encoding);
        };
        Core::step(sums, {staged + first, pitch, rows}, weights, encoding, integer);
        after_step(k);
      }
      __syncthreads();
    }
  }

  /// The whole product, with its scales and bias.
  __device__ Sums multiply() const {
    const Product& p = product;
    const Scaling scaling = p.types.scaling;
    const bool by_blocks = scaling == Scaling::block || scaling == Scaling::mx;
    const auto weight_scales = [&](int k, float (&scales)[4]) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        scales[i] = p.weight_scale(weight_row(Core::place(i / 2).column + i % 2), k);
      }
    };

    Sums sums{}, totals{};
    accumulate(sums, 0, p.depth, [&](int k) {
      if (!by_blocks || (scaling == Scaling::block && (k + kMxBlock) % kScaleBlock != 0)) return;
      float scales[4];
      weight_scales(k, scales);
      for_each_pair([&](int row, int /*column*/, int f, int pair) {
        const float row_scale = p.activation_scale(activation_row(row), k);
#pragma unroll
        for (int c = 0; c < 2; ++c) {
          const int i = pair + c;
          totals.at[f][i] = fmaf(sums.at[f][i], row_scale * scales[i], totals.at[f][i]);
        }
      });
      sums = {};
    });

    for_each_pair([&](int row, int column, int f, int pair) {
#pragma unroll
      for (int c = 0; c < 2; ++c) {
        float value = by_blocks ? totals.at[f][pair + c] : sums.at[f][pair + c];
        if (p.types.activations == Encoding::int8) value = __float_as_int(value);
        if (scaling == Scaling::row) {
          value *= load<float>(p.activation_scales, 4u * activation_row(row));
          value *= load<float>(p.weight_scales, 4u * weight_row(column + c));
        }
        if (p.bias.base) value += load<float>(p.bias, 4u * weight_row(column + c));
        totals.at[f][pair + c] = value;
      }
    });
    return totals;
  }
};

template <class Core, class ActivationRow, class WeightRow>
__device__ inline Panel<Core, ActivationRow, WeightRow> make_panel(const Product& product, int rows,
                                                                   ActivationRow activation_row,
                                                                   WeightRow weight_row) {
  return {product, rows, activation_row, weight_row};
}

}  // namespace kernels
