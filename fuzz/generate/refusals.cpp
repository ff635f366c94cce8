#include "fuzz/generate/refusals.hpp"

namespace wavefuzz {
namespace {

/// Past its room, a call replaces the one whose turn it is.
void keep(std::vector<Params>& calls, std::size_t& count, std::size_t room, const Params& params) {
  if (calls.size() < room) {
    calls.push_back(params);
  } else {
    calls[room / 2 + count % (room / 2)] = params;
  }
  ++count;
}

}  // namespace

void Refusals::record(const Params& params, const std::string& reason) {
  constexpr std::size_t most_reasons = 32;
  if (reason.empty()) {
    keep(taken_, count_, 256, params);
    for (auto& [key, refusal] : refusals_) {
      const bool is_refuted = refusal.condition.is_telling() && refusal.condition.holds(params);
      if (is_refuted || std::has_single_bit(count_)) learn(refusal);
    }
  } else if (refusals_.size() < most_reasons || refusals_.contains(reason)) {
    Refusal& refusal = refusals_[reason];
    keep(refusal.calls, refusal.count, 64, params);
    const bool is_unforeseen = refusal.condition.is_telling() && !refusal.condition.holds(params);
    if (is_unforeseen || std::has_single_bit(refusal.count)) learn(refusal);
  }
}

void Refusals::learn(Refusal& refusal) const {
  if (!taken_.empty()) refusal.condition = learn_condition(refusal.calls, taken_);
}

std::vector<Condition> Refusals::conditions() const {
  std::vector<Condition> all;
  for (const auto& [key, refusal] : refusals_) {
    if (refusal.count >= 4) all.push_back(refusal.condition);
  }
  return all;
}

std::string Refusals::condition_of(const std::string& reason) const {
  const auto found = refusals_.find(reason);
  if (found == refusals_.end() || found->second.count < 4 || !found->second.condition.is_telling())
    return "";
  return found->second.condition.text(*taken_.front().op);
}

}  // namespace wavefuzz
