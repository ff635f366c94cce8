// Lookup without pooling: up to a wave of lanes decodes one index's row, with no staging.
#pragma once

#include "kernels/common/launch.hpp"
#include "kernels/embedding/output_row.hpp"

namespace kernels {

constexpr int kGatherThreads = 128;

/// Calls `visit(values, column)` for this lane's words of a row.
template <RowType kType, class Visit>
__device__ inline void for_each_word_of(const BagLookup& lookup, const TableView& table,
                                        std::int64_t index, Visit visit) {
  using Values = WordValues<kType>;
  const std::int64_t first_byte = table.first_byte + max(index, std::int64_t{0}) * table.stride;
  const auto* row = reinterpret_cast<const std::uint32_t*>(lookup.weights + first_byte);
  const std::uint32_t header = header_words(kType) && index >= 0 ? row[0] : 0;
  for (int word = header_words(kType) + threadIdx.x; Values::first_column(word) < table.dim;
       word += blockDim.x) {
    visit(decode_word<kType>(index >= 0 ? row[word] : 0, header, lookup),
          Values::first_column(word));
  }
}

template <class Visit>
__device__ inline void for_each_word(const BagLookup& lookup, const TableView& table,
                                     std::int64_t index, Visit visit) {
  switch (table.type) {
    case RowType::fp32: return for_each_word_of<RowType::fp32>(lookup, table, index, visit);
    case RowType::fp16: return for_each_word_of<RowType::fp16>(lookup, table, index, visit);
    case RowType::fp8: return for_each_word_of<RowType::fp8>(lookup, table, index, visit);
    case RowType::int8: return for_each_word_of<RowType::int8>(lookup, table, index, visit);
    case RowType::int4: return for_each_word_of<RowType::int4>(lookup, table, index, visit);
    case RowType::int2: return for_each_word_of<RowType::int2>(lookup, table, index, visit);
  }
}

/// The last table that starts by `position`. Those with no indices start there too, but earlier.
__device__ inline int table_of(const BagLookup& lookup, int tables, std::int64_t position) {
  int low = 0;
  for (int high = tables; high - low > 1;) {
    const int middle = (low + high) / 2;
    (load_index(lookup, lookup.offsets, middle * lookup.batch) <= position ? low : high) = middle;
  }
  return low;
}

template <int kThreads>
__global__ __launch_bounds__(kThreads) void gather_rows(BagLookup lookup, TableViews tables,
                                                        std::int64_t out_pitch) {
  // Lanes past the last index repeat it, because the whole wave takes part in the shuffles.
  const std::int64_t own_position = grid_row() * blockDim.y + threadIdx.y;
  const std::int64_t position = min(own_position, lookup.index_count - 1);
  const TableView table = tables.at[table_of(lookup, tables.count, position)];
  const std::int64_t index = load_index(lookup, lookup.indices, position);

  OutputRow output(table.dim);
  if (lookup.output == BagOutput::int8) {
    for_each_word(lookup, table, index,
                  [&](const auto& values, int column) { output.see(values, column); });
    output.share_range(blockDim.x);
  }
  if (position != own_position) return;
  for_each_word(lookup, table, index, [&](const auto& values, int column) {
    output.store(lookup, position * out_pitch, values, column);
  });
}

}  // namespace kernels
