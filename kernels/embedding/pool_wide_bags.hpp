// Pooled lookup of wide rows. A wave pools one bag, in spans of 16 bytes a lane. In each pass one
// lane looks up each row, since narrow formats leave few instructions to spare.
#pragma once

#include "kernels/common/async_copy.hpp"
#include "kernels/common/launch.hpp"
#include "kernels/embedding/bag.hpp"
#include "kernels/embedding/output_row.hpp"

namespace kernels {

constexpr int kWordsPerLane = 4;

/// A wave's shared memory, in 16-byte pieces: a span of each row, and then their notes.
__host__ __device__ constexpr int wide_staging_pieces(int wave_size, int rows_in_flight) {
  return rows_in_flight * (wave_size + 1);
}

/// Starts filling in the note of the row that indices[position] names. Returns where the row lies
/// in `lookup.weights`, or -1 if it is pruned.
template <RowType kType>
__device__ inline std::int64_t look_up_row(const BagLookup& lookup, const TableView& table,
                                           std::int64_t position, RowNote& note) {
  const std::int64_t index = load_index(lookup, lookup.indices, position);
  if (index < 0) {
    note = {0, 0};
    return -1;
  }
  const std::int64_t first_byte = table.first_byte + index * table.stride;
  if constexpr (header_words(kType) > 0) {
    copy_async(&note.header, reinterpret_cast<const std::uint32_t*>(lookup.weights + first_byte));
  }
  if (lookup.sample_weights) {
    copy_async(&note.weight, lookup.sample_weights + position);
  } else {
    note.weight = 1;
  }
  return first_byte;
}

/// Adds up the span of a bag's rows that begins `span_byte` bytes into each.
template <RowType kType>
__device__ inline void pool_span(const BagLookup& lookup, const TableView& table, Bag bag,
                                 int span_byte, int rows_in_flight,
                                 WordSums<kType> (&sums)[kWordsPerLane]) {
  extern __shared__ uint4 staged_rows[];
  const int wave_size = warpSize;
  const int lane = threadIdx.x;
  uint4* const staged = staged_rows + threadIdx.y * wide_staging_pieces(wave_size, rows_in_flight);
  auto* const notes = reinterpret_cast<RowNote*>(staged + rows_in_flight * wave_size);
  const int own_byte = span_byte + 16 * lane;

  for (int done = 0; done < bag.length; done += rows_in_flight) {
    const int rows = min(rows_in_flight, bag.length - done);
    const std::int64_t looked_up =
        lane < rows ? look_up_row<kType>(lookup, table, bag.start + done + lane, notes[lane]) : -1;
    for (int row = 0; row < rows; ++row) {
      const std::int64_t first_byte = __shfl(looked_up, row);
      uint4* const to = staged + row * wave_size + lane;
      if (first_byte >= 0 && own_byte < table.stride) {
        copy_async(to, reinterpret_cast<const uint4*>(lookup.weights + own_byte + first_byte));
      } else {
        *to = make_uint4(0, 0, 0, 0);
      }
    }
    finish_copies();
    wave_sync();

#pragma unroll 1
    for (int row = 0; row < rows; ++row) {
      const RowNote note{header_words(kType) ? notes[row].header : 0, notes[row].weight};
      const auto* words = reinterpret_cast<const std::uint32_t*>(staged + row * wave_size);
#pragma unroll
      for (int w = 0; w < kWordsPerLane; ++w)
        sums[w].add(words[lane + w * wave_size], note, lookup);
    }
    wave_sync();
  }
}

template <RowType kType>
__global__ __launch_bounds__(kBagWavesPerBlock *
                             64) void pool_wide_bags(BagLookup lookup, TableViews tables,
                                                     int rows_in_flight, std::int64_t out_pitch) {
  const int wave_size = warpSize;
  const std::int64_t number = grid_row() * blockDim.y + threadIdx.y;
  if (number >= lookup.batch) return;
  const TableView table = tables.at[blockIdx.x];
  const Bag bag = find_bag(lookup, table, number);

  // int8 output needs the range of the whole row first, so all spans but the last are pooled twice.
  const int span_bytes = 16 * wave_size;
  const int spans = (table.stride + span_bytes - 1) / span_bytes;
  const bool quantize = lookup.output == BagOutput::int8;
  const int first_stored_step = quantize ? spans - 1 : 0;
  OutputRow output(table.dim);

  for (int step = 0; step < first_stored_step + spans; ++step) {
    const int span_byte = step % spans * span_bytes;
    const auto column = [&](int w) {
      return WordValues<kType>::first_column(span_byte / 4 + w * wave_size + threadIdx.x);
    };
    WordSums<kType> sums[kWordsPerLane]{};
    pool_span(lookup, table, bag, span_byte, rows_in_flight, sums);
#pragma unroll
    for (int w = 0; w < kWordsPerLane; ++w) {
      sums[w].finish(lookup.pooling, bag.length);
      if (quantize) output.see(sums[w], column(w));
    }
    if (step < first_stored_step) continue;
    if (quantize) output.share_range(wave_size);
#pragma unroll
    for (int w = 0; w < kWordsPerLane; ++w) {
      output.store(lookup, number * out_pitch + table.out_column, sums[w], column(w));
    }
  }
}

}  // namespace kernels
