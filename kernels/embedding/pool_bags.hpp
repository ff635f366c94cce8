// Pooled lookup. A wave has a few slots; a slot holds one bag, or several side by side when packed.
// Each pass stages some rows of every bag in shared memory, 16 bytes a lane, and then accumulates
// them, 4 bytes a lane. So a lane loads for one bag of a slot and may accumulate for another.
#pragma once

#include "kernels/common/async_copy.hpp"
#include "kernels/common/launch.hpp"
#include "kernels/embedding/output_row.hpp"

namespace kernels {

constexpr int kBagWavesPerBlock = 4;

/// The shape of a staged row, in 16-byte pieces. A wider row is pooled one span at a time.
struct SlotLayout {
  int pieces;      ///< A power of two, at most the wave's width.
  int bag_pieces;  ///< Each bag's share of them: its span.
  int bags;        ///< 4 * bag_pieces * bags is at most the wave's width, unless bags is 1.
  int rows_in_flight;

  /// Behind a staged row's pieces comes a RowNote for each bag.
  __host__ __device__ int row_pitch() const { return pieces + (bags + 1) / 2; }
};

struct RowNote {
  std::uint32_t header;
  float weight;
};

/// Starts copying `piece` of the row that indices[position] names. A pruned row is all zeros.
template <RowType kType>
__device__ inline void stage_piece(const BagLookup& lookup, const TableView& table,
                                   std::int64_t position, int piece, uint4* to, RowNote* note) {
  const std::int64_t index = load_index(lookup, lookup.indices, position);
  if (index < 0) {
    *to = make_uint4(0, 0, 0, 0);
    if (note) *note = {0, 0};
    return;
  }
  const std::uint8_t* row = lookup.weights + table.first_byte + index * table.stride;
  copy_async(to, reinterpret_cast<const uint4*>(row) + piece);
  if (!note) return;
  if (header_words(kType)) copy_async(&note->header, reinterpret_cast<const std::uint32_t*>(row));
  if (lookup.sample_weights) copy_async(&note->weight, lookup.sample_weights + position);
}

/// Each lane accumulates kWords words of one bag in each of kSlots slots.
template <RowType kType, int kSlots, int kWords>
__global__ __launch_bounds__(kBagWavesPerBlock *
                             64) void pool_bags(BagLookup lookup, TableViews tables,
                                                SlotLayout layout, std::int64_t out_pitch) {
  using Values = WordValues<kType>;
  extern __shared__ uint4 staged_rows[];

  const int wave_size = warpSize;
  const int lane = threadIdx.x;
  const std::int64_t first_bag = (grid_row() * blockDim.y + threadIdx.y) * kSlots * layout.bags;
  if (first_bag >= lookup.batch) return;
  const TableView table = tables.at[blockIdx.x];
  const auto staged = [&](int slot, int row) {
    return staged_rows +
           ((threadIdx.y * kSlots + slot) * layout.rows_in_flight + row) * layout.row_pitch();
  };
  const auto notes = [&](int slot, int row) {
    return reinterpret_cast<RowNote*>(staged(slot, row) + layout.pieces);
  };

  const int load_column = lane % layout.pieces;
  const int load_position = load_column / layout.bag_pieces;
  const int load_piece = load_column % layout.bag_pieces;
  const int bag_words = 4 * layout.bag_pieces;
  const int sum_position = lane / bag_words % layout.bags;
  const int sum_word = lane % bag_words;

  std::int64_t start[kSlots];
  int load_length[kSlots];
  int sum_length[kSlots];
  int longest = 0;
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    const std::int64_t bag = min(first_bag + slot * layout.bags + load_position, lookup.batch - 1);
    const std::int64_t entry = table.number * lookup.batch + bag;
    start[slot] = load_index(lookup, lookup.offsets, entry);
    load_length[slot] = load_index(lookup, lookup.offsets, entry + 1) - start[slot];
    sum_length[slot] = __shfl(load_length[slot], sum_position * layout.bag_pieces);
    longest = max(longest, load_length[slot]);
  }
  // Lanes work for one another, so all must stay for as long as any bag of the wave has rows.
  if (layout.bags > 1) longest = wave_max(longest, layout.pieces);

  // int8 output needs the range of the whole row first, so all spans but the last are pooled twice.
  const int row_pieces = table.stride / 16;
  const int spans = (row_pieces + layout.bag_pieces - 1) / layout.bag_pieces;
  const bool quantize = lookup.output == BagOutput::int8;
  const int first_stored_step = quantize ? spans - 1 : 0;
  OutputRow outputs[kSlots];
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) outputs[slot] = OutputRow(table.dim);

  for (int step = 0; step < first_stored_step + spans; ++step) {
    const int first_piece = step % spans * layout.bag_pieces;
    const bool loads = load_position < layout.bags && first_piece + load_piece < row_pieces;
    const int span_words = min(bag_words, 4 * (row_pieces - first_piece));
    Values sums[kSlots][kWords]{};

    for (int done = 0; done < longest; done += layout.rows_in_flight) {
#pragma unroll
      for (int slot = 0; slot < kSlots; ++slot) {
        const int rows = loads ? min(layout.rows_in_flight, load_length[slot] - done) : 0;
        for (int row = lane / layout.pieces; row < rows; row += wave_size / layout.pieces) {
          stage_piece<kType>(lookup, table, start[slot] + done + row, first_piece + load_piece,
                             staged(slot, row) + load_column,
                             load_piece == 0 ? notes(slot, row) + load_position : nullptr);
        }
      }
      finish_copies();
      wave_sync();

#pragma unroll
      for (int slot = 0; slot < kSlots; ++slot) {
        const int rows = min(layout.rows_in_flight, sum_length[slot] - done);
        for (int row = 0; row < rows; ++row) {
          const RowNote* note = notes(slot, row) + sum_position;
          const std::uint32_t header = header_words(kType) ? note->header : 0;
          const float weight = lookup.sample_weights ? note->weight : 1.0f;
          const auto* words =
              reinterpret_cast<const std::uint32_t*>(staged(slot, row)) + sum_position * bag_words;
#pragma unroll
          for (int w = 0; w < kWords; ++w) {
            const int word = sum_word + w * wave_size;
            if (word >= span_words) continue;
            const Values values = decode_word<kType>(words[word], header, lookup);
#pragma unroll
            for (int i = 0; i < Values::kCount; ++i) {
              sums[slot][w].at[i] = fmaf(values.at[i], weight, sums[slot][w].at[i]);
            }
          }
        }
      }
      wave_sync();
    }

    // A lane past the last bag of its slot, or past the span, holds nothing: its column is -1.
    const auto column = [&](int w) {
      const int word = sum_word + w * wave_size;
      const bool holds = lane / bag_words < layout.bags && word < span_words;
      return holds ? Values::first_column(4 * first_piece + word) : -1;
    };
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      const float factor = lookup.pooling == Pooling::mean ? 1.0f / max(sum_length[slot], 1) : 1.0f;
#pragma unroll
      for (int w = 0; w < kWords; ++w) {
#pragma unroll
        for (float& sum : sums[slot][w].at) sum *= factor;
        if (quantize) outputs[slot].see(sums[slot][w], column(w));
      }
      if (quantize && step == first_stored_step) {
        outputs[slot].share_range(min(bag_words, wave_size));
      }

      const std::int64_t bag = first_bag + slot * layout.bags + sum_position;
      if (step < first_stored_step || bag >= lookup.batch) continue;
#pragma unroll
      for (int w = 0; w < kWords; ++w) {
        outputs[slot].store(lookup, bag * out_pitch + table.out_column, sums[slot][w], column(w));
      }
    }
  }
}

}  // namespace kernels
