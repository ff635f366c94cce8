// The choices that a supervisor makes for a worker's oracles.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "fuzz/oracles/failure_kind.hpp"

namespace wavefuzz {

/// How long the emulator may work on one call. Each level runs all that the one before it does.
enum class Effort : std::uint8_t { fuzzing, shrinking, replaying };

/// The emulator's checkers that cost time, by the kind of failure that each reports.
inline constexpr auto costly_checkers = std::to_array<std::string_view>(
    {"address-wrap", "shared-race", "global-race", "stream-race", "missing-wait", "uninitialized",
     "inactive-lane", "barrier-divergence"});

inline bool needs_all_checkers(const FailureKind& kind) {
  return std::ranges::count(costly_checkers, kind.word()) > 0;
}

struct Checking {
  std::uint64_t memory_limit = 0;  ///< 0 takes most of what is free.
  bool guard_pages = true;
  /// The costly checkers watch every run. Otherwise they watch a third run of some passing cases.
  bool all_checkers = false;
  /// By those checkers: kinds, and lines as in "a.hip:12". The language leaves these two undefined,
  /// but the chip runs them harmlessly.
  std::vector<std::string> ignored{"barrier-divergence", "inactive-lane"};

  bool operator==(const Checking&) const = default;
};
WAVEFUZZ_JSON_FIELDS(Checking, memory_limit, guard_pages, all_checkers, ignored)

}  // namespace wavefuzz
