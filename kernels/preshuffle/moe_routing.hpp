#pragma once

#include <cstdint>

namespace kernels {

/// Slots sorted by expert, with each expert's run padded to whole blocks of the tile's height.
/// The sorted tables have tokens * top_k + experts * height - top_k entries.
struct MoeRouting {
  const std::int32_t* sorted_ids;  ///< slot << 24 | token. Padding has token = tokens.
  const float* sorted_weights;     ///< Null where this stage does not apply them.
  const std::int32_t* expert_ids;  ///< One for each block.
  const std::int32_t* num_valid;   ///< The entries in use, padding included; then `tokens`.
  std::int64_t tokens;             ///< Under 2^24.
  std::int64_t top_k;              ///< Under 128, and at most `experts`.
  std::int64_t experts;
};

}  // namespace kernels
