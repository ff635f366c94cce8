#include "fuzz/campaign/progress.hpp"

#include <algorithm>
#include <ctime>

namespace wavefuzz {

Proof& Proof::operator+=(const Proof& other) {
  counts += other.counts;
  thoroughness += other.thoroughness;
  least_passes = std::max(least_passes, other.least_passes);
  asked += other.asked;
  answered += other.answered;
  if (stopped.empty())
    std::tie(stopped, stopped_status) = std::tie(other.stopped, other.stopped_status);
  if (unportable.empty()) unportable = other.unportable;
  for (const std::string& warning : other.warnings) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  return *this;
}

Progress progress_from_json(const Json& json) {
  Progress progress = json;
  for (auto& [name, target] : progress.targets) {
    const Json& stored = json["targets"][name];
    if (stored.contains("latest")) continue;
    target.latest = {.device = progress.device,
                     .counts = target.counts,
                     .least_passes = 1,
                     .stopped = stored.value("problem", "")};
  }
  return progress;
}

bool is_running(const Progress& node) {
  return node.running && std::time(nullptr) < node.updated + 30;
}

}  // namespace wavefuzz
