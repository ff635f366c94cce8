// The rows that one block of a MoE GEMM works on.
#pragma once

#include "kernels/preshuffle/moe_routing.hpp"
#include "kernels/preshuffle/plan.hpp"

namespace kernels {

inline bool is_valid(const MoeRouting& routing) {
  return routing.tokens >= 0 && routing.tokens < (1 << 24) && routing.top_k >= 1 &&
         routing.top_k < 128 && routing.experts >= routing.top_k && routing.experts <= (1 << 16);
}

struct RoutingTables {
  RoutingTables(const MoeRouting& routing, std::int64_t block_rows)
      : num_valid(routing.num_valid), top_k(routing.top_k), block_rows(block_rows) {
    const std::int64_t entries = (routing.tokens - 1) * top_k + routing.experts * block_rows;
    blocks = ceil_div(entries, block_rows);
    sorted_ids = {routing.sorted_ids, 4 * entries};
    sorted_weights = {routing.sorted_weights, 4 * entries};
    expert_ids = {routing.expert_ids, 4 * blocks};
  }

  Buffer sorted_ids, sorted_weights, expert_ids;
  const std::int32_t* num_valid;
  int top_k, block_rows, blocks;
};

/// Lives in shared memory.
struct RoutedBlock {
  int token[kPanelSize];      ///< -1 for padding.
  int flat_slot[kPanelSize];  ///< token * top_k + slot, or -1.
  float weight[kPanelSize];

  /// The block's expert, or -1 if the grid's worst case did not need it. Every thread must call it.
  __device__ int fill(const RoutingTables& tables) {
    if (grid_row() * tables.block_rows >= tables.num_valid[0]) return -1;
    const auto block = static_cast<std::uint32_t>(grid_row());
    if (const int row = threadIdx.x; row < tables.block_rows) {
      const std::uint32_t offset = 4 * (block * tables.block_rows + row);
      const int id = load<int>(tables.sorted_ids, offset);
      const int its_token = id & 0xFFFFFF;
      const bool padding = its_token >= tables.num_valid[1];
      token[row] = padding ? -1 : its_token;
      flat_slot[row] = padding ? -1 : its_token * tables.top_k + (id >> 24);
      weight[row] = tables.sorted_weights.base ? load<float>(tables.sorted_weights, offset) : 1.0f;
    }
    __syncthreads();
    return load<int>(tables.expert_ids, 4 * block);
  }
};

}  // namespace kernels
