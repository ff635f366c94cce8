// Pooled lookup of narrow rows. A wave has two slots; a slot holds one bag, or several side by side
// when packed. Each pass stages some rows of every bag in shared memory, 16 bytes a lane, and then
// accumulates them, 4 bytes a lane. So a lane loads for one bag and may accumulate for another.
#pragma once

#include "kernels/common/async_copy.hpp"
#include "kernels/common/launch.hpp"
#include "kernels/embedding/bag.hpp"
#include "kernels/embedding/output_row.hpp"

namespace kernels {

constexpr int kSlots = 2;

/// The shape of a staged row, in 16-byte pieces.
struct SlotLayout {
  int pieces;      ///< A power of two, at most the wave's width.
  int bag_pieces;  ///< Each bag's share of them, which holds a whole row.
  int bags;        ///< 4 * bag_pieces * bags is at most the wave's width.
  int rows_in_flight;

  /// Behind a staged row's pieces comes a RowNote for each bag.
  __host__ __device__ int row_pitch() const { return pieces + (bags + 1) / 2; }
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

template <RowType kType>
__global__ __launch_bounds__(kBagWavesPerBlock *
                             64) void pool_bags(BagLookup lookup, TableViews tables,
                                                SlotLayout layout, std::int64_t out_pitch) {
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
    const std::int64_t number = first_bag + slot * layout.bags + load_position;
    const Bag bag = find_bag(lookup, table, min(number, lookup.batch - 1));
    start[slot] = bag.start;
    load_length[slot] = bag.length;
    sum_length[slot] = __shfl(load_length[slot], sum_position * layout.bag_pieces);
    longest = max(longest, load_length[slot]);
  }
  // Lanes work for one another, so all must stay for as long as any bag of the wave has rows.
  if (layout.bags > 1) longest = wave_max(longest, layout.pieces);

  const bool loads = load_position < layout.bags && 16 * load_piece < table.stride;
  const bool sums_a_word = lane / bag_words < layout.bags && 4 * sum_word < table.stride;
  WordSums<kType> sums[kSlots]{};

  for (int done = 0; done < longest; done += layout.rows_in_flight) {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      const int rows = loads ? min(layout.rows_in_flight, load_length[slot] - done) : 0;
      for (int row = lane / layout.pieces; row < rows; row += wave_size / layout.pieces) {
        stage_piece<kType>(lookup, table, start[slot] + done + row, load_piece,
                           staged(slot, row) + load_column,
                           load_piece == 0 ? notes(slot, row) + load_position : nullptr);
      }
    }
    finish_copies();
    wave_sync();

#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      const int rows = sums_a_word ? min(layout.rows_in_flight, sum_length[slot] - done) : 0;
      for (int row = 0; row < rows; ++row) {
        const RowNote* note = notes(slot, row) + sum_position;
        const std::uint32_t header = header_words(kType) ? note->header : 0;
        const float weight = lookup.sample_weights ? note->weight : 1.0f;
        const auto* words = reinterpret_cast<const std::uint32_t*>(staged(slot, row));
        sums[slot].add(words[lane], {header, weight}, lookup);
      }
    }
    wave_sync();
  }

  const int column = sums_a_word ? WordValues<kType>::first_column(sum_word) : table.dim;
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    const std::int64_t number = first_bag + slot * layout.bags + sum_position;
    OutputRow output(table.dim);
    sums[slot].finish(lookup.pooling, sum_length[slot]);
    if (lookup.output == BagOutput::int8) {
      output.see(sums[slot], column);
      output.share_range(bag_words);
    }
    if (number < lookup.batch) {
      output.store(lookup, number * out_pitch + table.out_column, sums[slot], column);
    }
  }
}

}  // namespace kernels
