#include "executor/sampler.hpp"

#include <algorithm>

namespace hipemu {
namespace {

constexpr u64 kNeighbours = 2;

u64 place_in(u64 count, double fraction) {
  return std::min<u64>(std::clamp(fraction, 0.0, 1.0) * static_cast<double>(count), count - 1);
}

}  // namespace

bool Sampler::can_afford_all() const {
  const u64 budget = launch_.settings.budget.whole * kStepTime;
  if (budget == 0 || launch_.kernel.communicates || prefix_ <= kNeighbours) return true;
  // The first workgroups pay for filling what all of them read, so they are not judged at once.
  const double mean = static_cast<double>(launch_.time) / static_cast<double>(prefix_);
  return launch_.time < budget / 32 || mean * static_cast<double>(launch_.group_count()) <= budget;
}

void Sampler::plan_around(u64 index) {
  const u64 last = std::min(index + kNeighbours, launch_.group_count() - 1);
  for (u64 i = index - std::min(index, kNeighbours); i <= last; ++i) planned_.push_back(i);
}

/// Any axis of the grid may be the one that walks a buffer, so a place is tried along each, with
/// the others at their ends.
void Sampler::plan_sample() {
  const Extents& grid = launch_.grid;
  std::vector<double> places = launch_.settings.focus;
  places.insert(places.end(), {0.0, 1.0});
  for (const double place : places) {
    plan_around(place_in(launch_.group_count(), place));
    u64 stride = 1;
    for (unsigned axis = 0; axis < 3; stride *= grid[axis++]) {
      const u64 middle = place_in(grid[axis], place);
      const u64 far_corner = launch_.group_count() - 1 - (grid[axis] - 1) * stride;
      for (u64 i = middle - std::min<u64>(middle, 1); i <= middle + 1 && i < grid[axis]; ++i) {
        planned_.insert(planned_.end(), {i * stride, far_corner + i * stride});
      }
    }
  }
  // The far end goes first, in case the budget ends the plan early: the prefix has the near end.
  std::ranges::sort(planned_);
}

std::optional<u64> Sampler::next() {
  if (!skipped_any()) return std::nullopt;
  if (!sampling_) {
    if (can_afford_all()) return prefix_++;
    sampling_ = true;
    plan_sample();
  }
  const u64 most = launch_.settings.budget.unsampled * kStepTime;
  if (most != 0 && launch_.time >= most && !sampled_.empty()) return std::nullopt;
  const u64 most_planned = launch_.settings.budget.planned * kStepTime;
  if (most_planned != 0 && launch_.time >= most_planned && sampled_.size() > kNeighbours)
    planned_.clear();
  while (!planned_.empty()) {
    const u64 index = planned_.back();
    planned_.pop_back();
    if (claim(index)) return index;
  }
  if (!random_since_) random_since_ = launch_.time;
  const u64 budget = launch_.settings.budget.sample * kStepTime;
  if (budget != 0 && launch_.time - *random_since_ >= budget) return std::nullopt;
  while (true) {
    if (const u64 index = random_.below(launch_.group_count()); claim(index)) return index;
  }
}

}  // namespace hipemu
