// The runners of a campaign: which are left, and who may use each.
#pragma once

#include <atomic>
#include <deque>

#include "fuzz/targets/replay.hpp"

namespace wavefuzz {

/// Whether its GPU can still be opened, and keeps what is written to it.
bool is_healthy(const Runner& runner);

class Runners {
 public:
  struct Entry {
    explicit Entry(Runner runner) : runner(std::move(runner)) {}
    const Runner runner;
    std::atomic<bool> lost = false, fuzzing = false;
    std::atomic<int> borrowers = 0;  ///< While there are any, it ends its turn and starts none.
  };

  explicit Runners(const std::vector<Runner>& runners) : entries(runners.begin(), runners.end()) {}

  bool all_lost() const;

  /// Whether the first other GPU that can judge the case passes it.
  bool another_passes(const Runner& own, const BuiltTarget& target, const Json& c);

  std::deque<Entry> entries;
};

}  // namespace wavefuzz
