// What one node of a campaign has built for users' targets. Nothing outside can change it midway.
#pragma once

#include <functional>
#include <mutex>

#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

class Caches {
 public:
  using OnDiscard = std::function<void(const BuiltTarget&)>;

  Caches(const fs::path& folder, OnDiscard on_discard)
      : folder_(fs::absolute(folder)), on_discard_(std::move(on_discard)) {}

  /// Takes a copy of the target's compiled module, and drops what earlier runs left half built.
  /// No worker may be running.
  void adopt(BuiltTarget& target);

  /// The same target, with its cache directories in here. If a worker has died while it was
  /// building, they are new ones; others may still be using the old, which the next run removes.
  BuiltTarget cached(const BuiltTarget& target);

  /// Whether a worker has died while it was building in the target's present directories.
  bool is_spoilt(const BuiltTarget& target) const;

 private:
  fs::path folder_;
  OnDiscard on_discard_;
  std::mutex mutex_;
};

/// The same target, with each of its cache directories inside `folder`.
BuiltTarget with_caches_in(BuiltTarget target, const fs::path& folder);

}  // namespace wavefuzz
