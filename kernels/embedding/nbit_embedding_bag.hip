// Lays out the tables, and launches one kernel for each type of row among them.
#include "kernels/embedding/nbit_embedding_bag.hpp"

#include <algorithm>

#include "kernels/embedding/gather_rows.hpp"
#include "kernels/embedding/pool_bags.hpp"
#include "kernels/embedding/pool_wide_bags.hpp"

namespace kernels {
namespace {

struct Launch {
  BagLookup lookup;
  BagConfig config;
  TableViews tables;
  std::int64_t out_pitch;
  int wave_size;
  hipStream_t stream;
};

bool is_valid(const std::vector<EmbeddingTable>& tables, const BagLookup& lookup) {
  const bool pooled = lookup.pooling != Pooling::none;
  const auto is_valid_table = [&](const EmbeddingTable& table) {
    const int values_per_byte = std::max(values_per_word(table.type) / 4, 1);
    return table.rows >= 1 && table.dim >= 1 && table.dim <= 4096 &&
           table.dim % values_per_byte == 0 && (pooled || table.dim == tables[0].dim);
  };
  return !tables.empty() && tables.size() <= kMaxTables &&
         std::all_of(tables.begin(), tables.end(), is_valid_table) && lookup.batch >= 0 &&
         is_aligned(lookup.weights, 16) && lookup.row_alignment > 0 &&
         lookup.row_alignment % 16 == 0 && (pooled || !lookup.sample_weights) &&
         lookup.fp8_exponent_bits >= 1 && lookup.fp8_exponent_bits <= 7 && lookup.fp8_bias >= 0 &&
         lookup.fp8_bias <= 127;
}

/// How many bags of `row_pieces` share a slot: as many as both stages of the kernel have lanes for.
SlotLayout slot_layout(RowType type, int row_pieces, const Launch& launch) {
  const int pieces = type == RowType::int2 || type == RowType::fp8 ? 8 : 16;
  const bool packs =
      launch.config.packed && type != RowType::fp32 && launch.lookup.output != BagOutput::int8;
  const int bags = packs ? std::min(pieces, launch.wave_size / 4) / row_pieces : 1;
  const int rows_in_flight = launch.config.rows_in_flight;
  if (bags >= 2) return {pieces, row_pieces, bags, rows_in_flight};
  int alone = 1;
  while (alone < row_pieces) alone *= 2;
  return {alone, alone, 1, rows_in_flight};
}

/// Each wave pools `bags` bags of one table, and stages them in `pieces` of shared memory.
template <class Layout>
void launch_pooling(void (*kernel)(BagLookup, TableViews, Layout, std::int64_t),
                    const Launch& launch, const TableViews& tables, Layout layout, int bags,
                    int pieces) {
  const std::int64_t waves = ceil_div(launch.lookup.batch, bags);
  const dim3 block(launch.wave_size, std::min<std::int64_t>(waves, kBagWavesPerBlock));
  const dim3 grid = tall_grid(tables.count, ceil_div(waves, block.y));
  kernel<<<grid, block, block.y * pieces * sizeof(uint4), launch.stream>>>(
      launch.lookup, tables, layout, launch.out_pitch);
}

template <RowType kType>
void pool_tables_of_type(const Launch& launch) {
  TableViews tables{};
  int row_pieces = 0;
  for (int i = 0; i < launch.tables.count; ++i) {
    const TableView& table = launch.tables.at[i];
    if (table.type != kType) continue;
    tables.at[tables.count++] = table;
    row_pieces = std::max(row_pieces, table.stride / 16);
  }
  if (tables.count == 0) return;

  const int rows_in_flight = launch.config.rows_in_flight;
  if (4 * row_pieces > launch.wave_size) {
    return launch_pooling(pool_wide_bags<kType>, launch, tables, rows_in_flight, 1,
                          wide_staging_pieces(launch.wave_size, rows_in_flight));
  }
  const SlotLayout layout = slot_layout(kType, row_pieces, launch);
  launch_pooling(pool_bags<kType>, launch, tables, layout, kSlots * layout.bags,
                 kSlots * rows_in_flight * layout.row_pitch());
}

void launch_gather(const Launch& launch) {
  std::int64_t words = 0;
  for (int i = 0; i < launch.tables.count; ++i) {
    const TableView& table = launch.tables.at[i];
    words = std::max(words, ceil_div(table.dim, values_per_word(table.type)));
  }
  int lanes = 1;
  while (lanes < std::min<std::int64_t>(words, launch.wave_size)) lanes *= 2;
  const dim3 block(lanes, kGatherThreads / lanes);
  gather_rows<kGatherThreads>
      <<<tall_grid(1, ceil_div(launch.lookup.index_count, block.y)), block, 0, launch.stream>>>(
          launch.lookup, launch.tables, launch.out_pitch / launch.tables.count);
}

}  // namespace

hipError_t nbit_embedding_bag(const std::vector<EmbeddingTable>& tables, const BagLookup& lookup,
                              const BagConfig& config, hipStream_t stream) {
  if (!is_valid(tables, lookup)) return hipErrorInvalidValue;
  if (config.rows_in_flight < 1 || config.rows_in_flight > 8) return hipErrorNotSupported;

  Launch launch{lookup, config, {}, 0, 0, stream};
  const hipError_t status = device_attribute(launch.wave_size, hipDeviceAttributeWarpSize);
  if (status != hipSuccess) return status;

  std::int64_t first_byte = 0;
  for (const EmbeddingTable& table : tables) {
    const std::int64_t words =
        header_words(table.type) + ceil_div(table.dim, values_per_word(table.type));
    TableView& view = launch.tables.at[launch.tables.count];
    view.first_byte = first_byte;
    view.stride = round_up(4 * words, lookup.row_alignment);
    view.dim = table.dim;
    view.out_column = launch.out_pitch;
    view.number = launch.tables.count++;
    view.type = table.type;
    first_byte += table.rows * view.stride;
    launch.out_pitch += table.dim + (lookup.output == BagOutput::int8 ? kInt8TrailerBytes : 0);
  }

  if (lookup.pooling == Pooling::none) {
    if (lookup.index_count > 0) launch_gather(launch);
  } else if (lookup.batch > 0) {
    pool_tables_of_type<RowType::fp32>(launch);
    pool_tables_of_type<RowType::fp16>(launch);
    pool_tables_of_type<RowType::fp8>(launch);
    pool_tables_of_type<RowType::int8>(launch);
    pool_tables_of_type<RowType::int4>(launch);
    pool_tables_of_type<RowType::int2>(launch);
  }
  return hipGetLastError();
}

}  // namespace kernels
