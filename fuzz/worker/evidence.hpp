// What one call leaves to be judged. It needs no device memory, so later calls may run meanwhile.
#pragma once

#include "fuzz/core/prepare.hpp"
#include "fuzz/worker/backend.hpp"
#include "fuzz/worker/launch_record.hpp"
#include "wavefuzz/call.hpp"

namespace wavefuzz {

struct Evidence {
  struct Buffer {
    std::string name;
    const unsigned char* data;
    std::uint64_t bytes;
    bool is_targets, is_from_earlier_call;
  };

  const PreparedCall* call = nullptr;
  std::size_t index = 0;  ///< Of the call in its case.
  int run = 0;

  std::optional<Failure> failure{};  ///< What the host has seen for itself.
  std::optional<std::string> declined{}, no_room{};
  std::vector<Call::Given> returned{};
  std::vector<std::string> notes{};
  std::vector<Launch> launches{};
  Ending ending{};

  std::vector<Check> checks{};  ///< Of each tensor in `checked`, and then of the canaries.
  std::vector<const PreparedTensor*> checked{};
  std::vector<std::size_t> canary_owners{};  ///< In `buffers`.
  std::vector<Buffer> buffers{};
  std::vector<std::uint64_t> requested{};  ///< The bytes of what the target allocated.
};

/// A pass is final only once the backend has settled.
Verdict judge(const Evidence& evidence);

inline Verdict skipped(std::string reason) {
  return {.status = Status::skipped, .reason = std::move(reason), .checked_share = 0};
}

}  // namespace wavefuzz
