#include "fuzz/generate/frontier.hpp"

#include <algorithm>
#include <utility>

namespace wavefuzz {

Frontier::Frontier(const std::vector<EdgeCounter>& counters) {
  for (const EdgeCounter& edge : counters) {
    if (!edge.is_mutation) counters_.push_back(edge.counter);
  }
}

void Frontier::consider(const Case& c, const Plan& plan) {
  if (c.calls.size() != 1) return;
  std::vector<std::size_t> edges;
  for (std::size_t i = 0; i < counters_.size(); ++i) {
    if (*counters_[i] != 0) edges.push_back(i);
  }
  for (const detail::TensorSpec& spec : plan.full.specs) {
    std::vector<float>& tries = tries_.try_emplace(spec.name, counters_.size()).first->second;
    // It falls steeply, so that one new edge outweighs many common ones. It is a mean, or calls of
    // many kernels would always win, and those the emulator cannot sample.
    float novelty = 0;
    for (const std::size_t edge : edges) {
      const float n = 1 + tries[edge];
      novelty += 1 / (n * n * n * static_cast<float>(edges.size()));
    }
    if (novelty <= best_.novelty) continue;
    growth_ = {c, spec.name};
    best_ = {&tries, edges, novelty};
  }
}

std::optional<Growth> Frontier::take() {
  taken_ = std::exchange(best_, {});
  taken_.add(1);
  return std::exchange(growth_, std::nullopt);
}

void Frontier::charge(double seconds) {
  constexpr double usual_seconds = 0.03, least_share = 0.1;
  std::exchange(taken_, {}).add(std::max(seconds / usual_seconds, least_share) - 1);
}

void Frontier::Choice::add(double count) const {
  for (const std::size_t edge : edges) (*tries)[edge] += static_cast<float>(count);
}

}  // namespace wavefuzz
