#include "fuzz/worker/thresholds.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/worker/variations.hpp"

namespace wavefuzz {

std::int64_t Thresholds::Range::middle() const {
  const double mean = std::sqrt(static_cast<double>(low.steps) * static_cast<double>(high.steps));
  return std::clamp<std::int64_t>(std::llround(mean), low.steps + 1, high.steps - 1);
}

std::optional<Case> Thresholds::Range::at(std::int64_t size) const {
  const detail::ParameterSpec& spec = base.op().parameters[slot.parameter];
  Case c = slot.set(base, std::clamp(size, spec.min, spec.max));
  c.seed += size;
  std::optional<Case> valid = repaired(std::move(c));
  return valid && is_small(*valid) ? valid : std::nullopt;
}

void Thresholds::add(const Case& c) {
  constexpr std::size_t most_ranges = 8;
  for (const auto& [slot, longest] : with_longest_sizes(c)) {
    const std::int64_t steps = slot.value_in(longest) / step;
    if (steps > 1 && ranges_.size() < most_ranges) ranges_.push_back({longest, slot, {1}, {steps}});
  }
}

void Thresholds::plan_beside(const Range& range) {
  for (const std::int64_t more : {1, 2, 3, 4, 8, 15}) {
    std::optional<Case> c = range.at(range.low.steps * step + more);
    if (c && (beside_.empty() || beside_.back().calls != c->calls))
      beside_.push_back(std::move(*c));
  }
}

std::optional<Case> Thresholds::take() {
  is_probing_ = false;
  while (beside_.empty() && !ranges_.empty()) {
    const Range& range = ranges_.front();
    const auto& [base, slot, low, high] = range;
    std::optional<Case> probe;
    if (!low.kernels || !high.kernels) {
      probe = range.at((low.kernels ? high : low).steps * step);
    } else if (const std::tuple change(slot.parameter, *low.kernels, *high.kernels);
               low.kernels != high.kernels && !found_.contains(change)) {
      if (high.steps - low.steps > 1) {
        probe = range.at(range.middle() * step);
      } else {
        found_.insert(change);
        plan_beside(range);
      }
    }
    is_probing_ = probe.has_value();
    if (probe) return probe;
    ranges_.pop_front();
  }
  if (beside_.empty()) return std::nullopt;
  Case c = std::move(beside_.front());
  beside_.pop_front();
  return c;
}

void Thresholds::record(const Kernels& launched) {
  if (!std::exchange(is_probing_, false)) return;
  Range& range = ranges_.front();
  if (!range.low.kernels || !range.high.kernels) {
    (range.low.kernels ? range.high : range.low).kernels = launched;
    return;
  }
  Range upper = range;
  upper.low = range.high = {range.middle(), launched};
  ranges_.insert(ranges_.begin() + 1, std::move(upper));
}

}  // namespace wavefuzz
