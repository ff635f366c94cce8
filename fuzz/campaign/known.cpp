// Findings that do not fail a run, for as long as they stay as they were.
#include <algorithm>

#include "fuzz/campaign/campaign.hpp"
#include "fuzz/campaign/confirm.hpp"
#include "fuzz/campaign/summary.hpp"

namespace wavefuzz {

std::vector<Finding> read_known(const fs::path& path) {
  if (fs::exists(path / "finding.json")) return {load_finding(path)};
  if (fs::exists(path / "campaign.json")) {
    Summary earlier = summarize(path);
    if (!earlier.damage.empty()) throw input_error("{}", earlier.damage.front());
    return std::move(earlier.findings);  // One that was fixed must fail the run if it comes back.
  }
  std::vector<Finding> findings;
  if (fs::is_directory(path)) {
    for (const fs::path& folder : list_directory(path)) {
      if (fs::is_directory(folder)) findings.push_back(load_finding(folder));
    }
    return findings;
  }
  throw input_error("--known {}: give a finding, a folder of them, or a campaign", path.string());
}

void Campaign::publish(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  Finding& held = findings_[finding.id()] = finding;
  const bool is_listed =
      std::ranges::count(settings_.known, held.identity(), &Finding::identity) > 0;
  if (is_listed && std::ranges::count(progress_.known, held.id()) == 0)
    progress_.known.push_back(held.id());
  held.known =
      (is_listed || is_marked_known(held)) && std::ranges::count(progress_.spread, held.id()) == 0;
}

/// Failures that differ only in their sizes look alike, so a known one could hide a worse one.
void Campaign::check_spread(const Seat& seat, std::size_t index, const Finding& finding) {
  std::vector<Finding> excuses;
  if (is_marked_known(finding)) excuses.push_back(finding);
  std::ranges::copy_if(settings_.known, std::back_inserter(excuses), [&](const Finding& known) {
    return known.identity() == finding.identity();
  });
  const bool spread = !excuses.empty() && std::ranges::all_of(excuses, [&](const Finding& known) {
    return known.environment.value("device", "") == device_.description &&
           has_spread(seat, caches_.cached(targets_[index]), known);
  });

  const std::scoped_lock lock(mutex_);
  std::erase(progress_.spread, finding.id());
  if (spread) {
    progress_.spread.push_back(finding.id());
    screen_->say(printable(fmt::format("{} no longer counts as known: {} now fails too\n",
                                       finding.folder.string(),
                                       (excuses.front().folder / "passing.json").string())));
  }
  publish(Finding(findings_.at(finding.id())));
}

}  // namespace wavefuzz
