// Chooses which workgroups of a launch run: all in ascending order, or a sample if that would cost
// too much.
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "executor/launch.hpp"
#include "executor/random.hpp"

namespace hipemu {

class Sampler {
 public:
  explicit Sampler(const Launch& launch) : launch_(launch), random_(launch.settings.seed) {}

  std::optional<u64> next();
  bool skipped_any() const { return prefix_ + sampled_.size() < launch_.group_count(); }

 private:
  bool can_afford_all() const;
  void plan_sample();
  void plan_around(u64 index);
  bool claim(u64 index) { return index >= prefix_ && sampled_.insert(index).second; }

  const Launch& launch_;
  Random random_;
  u64 prefix_ = 0;  ///< How many ran in ascending order.
  bool sampling_ = false;
  std::vector<u64> planned_;  ///< The next is last.
  std::unordered_set<u64> sampled_;
  std::optional<u64> random_since_;
};

}  // namespace hipemu
