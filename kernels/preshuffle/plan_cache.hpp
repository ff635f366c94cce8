// What the preshuffled GEMMs keep from one call to the next, and the tiles that they offer.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "kernels/gemm/operands.hpp"

namespace kernels {

/// What a JIT would compile for one combination of types and tile. It serves problems of any size.
struct GemmPlan;

using PlanCache = std::map<std::array<std::int64_t, 8>, std::shared_ptr<GemmPlan>>;

/// The tiles worth timing: those that the output's width and the depth fill.
inline std::vector<GemmTile> tile_candidates(std::int64_t columns, std::int64_t depth) {
  std::vector<GemmTile> tiles;
  for (const int m : {16, 32, 64}) {
    for (const int n : {64, 128, 256}) {
      for (const int k : {128, 256}) {
        if (columns % n == 0 && (k == 128 || depth % k == 0)) tiles.push_back({m, n, k});
      }
    }
  }
  return tiles;
}

}  // namespace kernels
