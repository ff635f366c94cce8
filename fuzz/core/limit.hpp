// Why a valid case may go unchecked.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "fuzz/core/json.hpp"

namespace wavefuzz {

enum class Limit : std::uint8_t {
  none,
  memory,          ///< The tensors do not fit the device, or --memory-limit.
  target_memory,   ///< They do, and what the target allocates beside them does not.
  reference,       ///< The reference would be too large, even folded.
  host_memory,     ///< The host cannot hold the index tables, or killed the worker.
  emulator_time,   ///< The emulator can neither finish the call nor sample it.
  host_operators,  ///< PyTorch's own operators would have to run on the CPU, over a huge tensor.
  hang_timeout,    ///< The call is slow, and smaller ones show that it would end.
  data,            ///< The target cannot be judged on the case's data.
};
NLOHMANN_JSON_SERIALIZE_ENUM(Limit, {{Limit::none, "none"},
                                     {Limit::memory, "memory"},
                                     {Limit::target_memory, "target-memory"},
                                     {Limit::reference, "reference"},
                                     {Limit::host_memory, "host-memory"},
                                     {Limit::emulator_time, "emulator-time"},
                                     {Limit::host_operators, "host-operators"},
                                     {Limit::hang_timeout, "hang-timeout"},
                                     {Limit::data, "data"}})

/// A valid case that this machine cannot check. It counts as skipped.
class TooLarge : public std::runtime_error {
 public:
  TooLarge(Limit limit, const std::string& reason) : std::runtime_error(reason), limit(limit) {}
  Limit limit;
};

/// No device has this much memory, so a target that needs it is wrong on all of them.
inline constexpr std::uint64_t impossible_bytes = std::uint64_t{1} << 40;

}  // namespace wavefuzz
