// The choices that a supervisor makes for a worker's oracles.
#pragma once

#include <cstdint>

#include "fuzz/core/json.hpp"

namespace wavefuzz {

/// How long the emulator may work on one call. Each level runs all that the one before it does.
enum class Effort : std::uint8_t { fuzzing, shrinking, replaying };

struct Checking {
  std::uint64_t memory_limit = 0;  ///< 0 takes most of what is free.
  bool guard_pages = true;
  bool all_checkers = false;

  bool operator==(const Checking&) const = default;
};
WAVEFUZZ_JSON_FIELDS(Checking, memory_limit, guard_pages, all_checkers)

}  // namespace wavefuzz
