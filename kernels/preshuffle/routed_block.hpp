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
  int expert;
  int token[kPanelSize];
  int flat_slot[kPanelSize];  ///< token * top_k + slot
  float weight[kPanelSize];

  /// Returns how many rows come before the padding: none, if only the grid's worst case needed this
  /// block. Every thread must call it.
  __device__ int fill(const RoutingTables& tables) {
    if (grid_row() * tables.block_rows >= tables.num_valid[0]) return 0;
    bool padding = true;
    const auto block = static_cast<std::uint32_t>(grid_row());
    if (const int row = threadIdx.x; row < tables.block_rows) {
      const std::uint32_t offset = 4 * (block * tables.block_rows + row);
      const int id = load<int>(tables.sorted_ids, offset);
      token[row] = id & 0xFFFFFF;
      flat_slot[row] = token[row] * tables.top_k + (id >> 24);
      padding = token[row] >= tables.num_valid[1];
      weight[row] = tables.sorted_weights.base ? load<float>(tables.sorted_weights, offset) : 1.0f;
    }
    if (threadIdx.x == 0) expert = load<int>(tables.expert_ids, 4 * block);
    return __syncthreads_count(!padding);
  }
};

}  // namespace kernels
