// Findings that do not fail a run: the fixed ones, and known ones while they stay as they were.
#include <algorithm>

#include "fuzz/campaign/confirm.hpp"
#include "fuzz/campaign/summary.hpp"
#include "fuzz/campaign/triage.hpp"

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

std::vector<TriageTask> Triage::first_tasks(const BuiltTarget& target, bool is_same_build) {
  std::vector<TriageTask> tasks;
  for (const Finding& finding : around_.findings->all_of(target.name)) {
    around_.findings->set(&Standing::known, finding.id(), false);
    if (!is_same_build && is_from_this_device(finding))
      around_.findings->set(&Standing::fixed, finding.id(), false);
    tasks.push_back({TriageTask::Kind::stored, &target, finding});
  }
  for (const Finding& finding : known_) {
    if (finding.target == target.name)
      tasks.push_back({TriageTask::Kind::listed, &target, finding});
  }
  return tasks;
}

bool Triage::has_known(const std::string& target) const {
  return std::ranges::count(known_, target, &Finding::target) > 0 ||
         std::ranges::any_of(around_.findings->open_of(target), &Finding::known);
}

bool Triage::is_from_this_device(const Finding& finding) const {
  return model_of(finding.recorded("device")) == model_of(around_.device->description);
}

/// An old finding must not fail a run of the build that mends it.
bool Triage::mark_if_fixed(const Seat& seat, const BuiltTarget& target, const Finding& finding) {
  if (!is_from_this_device(finding))
    return around_.findings->standing().fixed.contains(finding.id());
  const bool is_fixed =
      target.may_differ_from(finding.recorded("build")) && is_mended(seat, cached(target), finding);
  around_.findings->set(&Standing::fixed, finding.id(), is_fixed);
  if (is_fixed) say(fmt::format("fixed: {} passes on this build\n", finding.folder.string()));
  return is_fixed;
}

void Triage::mark_if_listed(const Seat& seat, const BuiltTarget& target, const Finding& finding) {
  const auto excuses = [&](const Finding& known) {
    return are_one_bug(seat, cached(target), known, finding);
  };
  around_.findings->set(&Standing::known, finding.id(), std::ranges::any_of(known_, excuses));
}

/// Failures that differ only in their sizes look alike, so a known one could hide a worse one.
std::optional<NewFailure> Triage::find_regression(const Seat& seat, const TriageTask& task) {
  const Finding& finding = task.finding;
  std::optional<Confirmed> regression;
  if (task.target->may_differ_from(finding.recorded("build")))
    regression = first_regression(seat, cached(*task.target), finding);
  // Where the very next case fails, it is the same bug, grown larger.
  const Json& nearest = finding.minimization.nearest_passing;
  const bool has_spread = regression && !nearest.is_null() && regression->c == nearest;
  const bool is_own = task.kind == TriageTask::Kind::stored;
  if (is_own) around_.findings->set(&Standing::spread, finding.id(), has_spread);
  if (!regression) return std::nullopt;
  say(fmt::format("a failure like {} no longer counts as known: {} passed then, and fails now\n",
                  finding.folder.string(), describe_call(regression->c["calls"].back())));
  if (is_own && has_spread) return std::nullopt;
  return NewFailure{regression->c, regression->verdict, {}, true};
}

}  // namespace wavefuzz
