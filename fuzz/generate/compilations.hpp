#pragma once

#include <algorithm>
#include <mutex>
#include <set>

#include "fuzz/base/random.hpp"
#include "fuzz/model/case.hpp"

namespace wavefuzz {

/// Rations new combinations of compile-time parameters, so that compiling cannot swamp a run.
class Compilations {
 public:
  bool affords(const Case& c) const {
    constexpr std::size_t free_at_first = 3, cases_for_each = 64;
    const std::scoped_lock lock(mutex_);
    return seen_.size() < free_at_first + cases_ / cases_for_each ||
           std::ranges::all_of(c.calls, [&](auto& call) { return seen_.contains(key(call)); });
  }

  void record(const Case& c) {
    const std::scoped_lock lock(mutex_);
    ++cases_;
    for (const CaseCall& call : c.calls) seen_.insert(key(call));
  }

 private:
  static std::uint64_t key(const CaseCall& call) {
    std::uint64_t hash = 0;
    for (std::size_t p = 0; p < call.params.values.size(); ++p) {
      if (!call.params.op->parameters[p].is_compile_time) continue;
      for (const std::int64_t value : call.params.values[p]) hash = mix(hash + p, value);
    }
    return hash;
  }

  mutable std::mutex mutex_;
  std::set<std::uint64_t> seen_;
  std::size_t cases_ = 0;
};

}  // namespace wavefuzz
