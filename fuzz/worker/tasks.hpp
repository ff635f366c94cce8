// Filling and comparing on a GPU: one launch does every tensor of a call.
#pragma once

#include <hip/hip_runtime_api.h>

#include "fuzz/core/block.hpp"
#include "fuzz/worker/tally.hpp"

namespace wavefuzz {

/// One block of one tensor. All pointers are the device's.
struct Task {
  static constexpr std::uint64_t chunk_bytes = 32 << 10;  ///< The share of one workgroup.

  std::uint64_t first_chunk;  ///< Counted over all the tasks of a launch.
  unsigned char* tensor;
  Block block;
  const unsigned char* folded;     ///< Null: every byte is `constant`.
  const unsigned char* specified;  ///< Null: every element is.
  unsigned char constant;

  Contract contract;
  Picture picture;
  Tally* tally;

  /// Chunks start at multiples of 16 in memory, so the first may start before the block.
  WAVEFUZZ_ANYWHERE std::uint64_t lead() const {
    return reinterpret_cast<std::uintptr_t>(tensor + block.offset) % 16;
  }
  std::uint64_t chunks() const { return (lead() + block.bytes + chunk_bytes - 1) / chunk_bytes; }
};

hipError_t launch_fill(const Task* tasks, unsigned count, unsigned chunks);
hipError_t launch_compare(const Task* tasks, unsigned count, unsigned chunks);

}  // namespace wavefuzz
