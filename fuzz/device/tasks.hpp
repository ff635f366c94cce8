// Filling and comparing on a GPU: one launch does every tensor of a call.
#pragma once

#include <hip/hip_runtime_api.h>

#include "fuzz/data/block.hpp"
#include "fuzz/oracles/mismatches.hpp"

namespace wavefuzz {

/// What a comparison leaves on the device. It outlives the tensor, whose memory is soon reused.
struct DeviceMismatches {
  static constexpr int part_bits = 16, parts = 64 / part_bits;

  Mismatches mismatches;
  /// An element's index above a part of its bits, so the least of each is the first element's.
  unsigned long long first_actual[parts] = {~0ULL, ~0ULL, ~0ULL, ~0ULL};
};

/// A stretch of one block of one tensor, and the copies of it that follow. Finding a piece in the
/// folded tensor takes divisions, so a thread finds one and uses it for several copies. All
/// pointers are the device's.
struct Task {
  static constexpr unsigned threads = 256;
  static constexpr std::uint64_t chunk_bytes = 16 * std::uint64_t{threads}, copies_at_once = 16;

  unsigned char* tensor;
  Block block;
  const unsigned char* folded;     ///< Null: every byte is `constant`.
  const unsigned char* specified;  ///< Null: every element is.
  unsigned char constant;
  const unsigned char *low = nullptr, *high = nullptr;  ///< Under the bounded contract.

  Contract contract{};
  Picture picture{};
  DeviceMismatches* mismatches = nullptr;

  std::uint64_t begin = 0;  ///< In the block.
  std::uint64_t bytes = 0;  ///< A multiple of 16, if there are several copies.
  std::uint64_t copies = 1;
  std::uint64_t first_share = 0;  ///< Counted over all the tasks of a launch.

  /// Chunks start at multiples of 16 in memory, so the first may start before the stretch.
  WAVEFUZZ_ANYWHERE std::uint64_t lead() const {
    return reinterpret_cast<std::uintptr_t>(tensor + block.offset + begin) % 16;
  }
  WAVEFUZZ_ANYWHERE std::uint64_t chunks() const {
    return (lead() + bytes + chunk_bytes - 1) / chunk_bytes;
  }
  /// A workgroup takes one at a time: a chunk, in up to `copies_at_once` copies.
  std::uint64_t shares() const {
    return chunks() * ((copies + copies_at_once - 1) / copies_at_once);
  }
};

struct StagedTasks {
  const Task* all;
  unsigned count;
  std::uint64_t shares;
};

/// These travel as a kernel's arguments. A copy to the device would take as long as the launch.
struct FewTasks {
  static constexpr unsigned most = 13;

  Task all[most];
  unsigned count;
  std::uint64_t shares;
};
static_assert(sizeof(FewTasks) <= 4000, "arguments may have 4 KiB in all");

/// For either kind of tasks.
template <class Tasks>
hipError_t launch_fill(const Tasks& tasks);
/// Sets `any_wrong` if any mismatches counts an element.
template <class Tasks>
hipError_t launch_compare(const Tasks& tasks, unsigned* any_wrong);

}  // namespace wavefuzz
