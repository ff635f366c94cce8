// What one call leaves to be judged. It needs no device memory, so later calls may run meanwhile.
#pragma once

#include "fuzz/data/prepare.hpp"
#include "fuzz/oracles/comparison.hpp"
#include "wavefuzz/call.hpp"

namespace wavefuzz {

/// The last allocation of the target's that there was no room for.
struct Refusal {
  std::uint64_t bytes;
  std::string why;
  bool went_on = false;  ///< The target used the device afterwards, so it meant to do without.
};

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
  std::optional<std::string> declined{};
  std::optional<TooLarge> no_room{};  ///< For the tensors, or the engine's own needs.
  std::optional<Refusal> refusal{};
  bool used_device = false;  ///< Or the target says that it is not meant to.
  double seconds = 0;
  std::vector<Call::Given> returned{};
  std::vector<std::string> notes{};
  /// Naming kernels takes time, so it is left until a call has failed.
  std::function<std::vector<std::string>()> describe_launches{};
  Ending ending{};
  std::optional<Failure> broken_property{};  ///< What the operator's check objects to.

  std::vector<Check> checks{};  ///< Of each tensor in `checked`, and then of the canaries.
  std::vector<const PreparedTensor*> checked{};
  std::vector<std::size_t> canary_owners{};  ///< In `buffers`.
  std::vector<Buffer> buffers{};
  std::vector<std::uint64_t> requested{};  ///< The bytes of what the target allocated.
};

/// A pass is final only once the backend has settled.
Verdict judge(const Evidence& evidence);

}  // namespace wavefuzz
