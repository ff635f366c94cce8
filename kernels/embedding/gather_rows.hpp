// Lookup without pooling: a wave decodes the row of one index, straight from global memory.
#pragma once

#include "kernels/common/launch.hpp"
#include "kernels/embedding/output_row.hpp"

namespace kernels {

constexpr int kGatherWavesPerBlock = 4;

template <RowType kType>
__device__ inline void gather_row(const BagLookup& lookup, const TableView& table,
                                  std::int64_t index, std::int64_t out_first) {
  using Values = WordValues<kType>;
  const std::int64_t first_byte = table.first_byte + max(index, std::int64_t{0}) * table.stride;
  const auto* row = reinterpret_cast<const std::uint32_t*>(lookup.weights + first_byte);
  const std::uint32_t header = header_words(kType) && index >= 0 ? row[0] : 0;
  const auto for_each_word = [&](auto visit) {
    for (int word = header_words(kType) + threadIdx.x; Values::first_column(word) < table.dim;
         word += blockDim.x) {
      visit(decode_word<kType>(index >= 0 ? row[word] : 0, header, lookup),
            Values::first_column(word));
    }
  };

  OutputRow output(table.dim);
  if (lookup.output == BagOutput::int8) {
    for_each_word([&](const Values& values, int column) { output.see(values, column); });
    output.share_range();
  }
  for_each_word(
      [&](const Values& values, int column) { output.store(lookup, out_first, values, column); });
}

template <int kWavesPerBlock>
__global__ __launch_bounds__(kWavesPerBlock * 64) void gather_rows(BagLookup lookup,
                                                                   TableViews tables,
                                                                   std::int64_t out_pitch) {
  const std::int64_t position = grid_row() * kWavesPerBlock + threadIdx.y;
  if (position >= lookup.index_count) return;

  // Lane t asks whether table t ends by this position. Those that do are the ones before ours.
  const int lane = threadIdx.x;
  const bool ended = lane < tables.count &&
                     load_index(lookup, lookup.offsets, (lane + 1) * lookup.batch) <= position;
  const TableView table = tables.at[__popcll(__ballot(ended))];

  const std::int64_t index = load_index(lookup, lookup.indices, position);
  const std::int64_t first = position * out_pitch;
  switch (table.type) {
    case RowType::fp32: return gather_row<RowType::fp32>(lookup, table, index, first);
    case RowType::fp16: return gather_row<RowType::fp16>(lookup, table, index, first);
    case RowType::fp8: return gather_row<RowType::fp8>(lookup, table, index, first);
    case RowType::int8: return gather_row<RowType::int8>(lookup, table, index, first);
    case RowType::int4: return gather_row<RowType::int4>(lookup, table, index, first);
    case RowType::int2: return gather_row<RowType::int2>(lookup, table, index, first);
  }
}

}  // namespace kernels
