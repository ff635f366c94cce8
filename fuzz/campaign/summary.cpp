#include "fuzz/campaign/summary.hpp"

#include <algorithm>
#include <ctime>

namespace wavefuzz {
namespace {

void merge(TargetProgress& total, const TargetProgress& part) {
  total.counts += part.counts;
  total.seconds += part.seconds;
  total.tested += part.tested;
  total.corpus = std::max(total.corpus, part.corpus);
  if (!part.problem.empty()) total.problem = part.problem;
  // Nodes share a corpus, so the one that came furthest stands for all.
  if (part.features <= total.features) return;
  total.features = part.features;
  total.history = part.history;
}

void add_findings(Summary& summary, std::vector<Finding> findings) {
  std::map<std::string, std::uint64_t> hits;
  std::set<std::string> fixed, known, spread;
  for (const Progress& node : summary.nodes) {
    for (const auto& [id, count] : node.hits) hits[id] += count;
    fixed.insert(node.fixed.begin(), node.fixed.end());
    known.insert(node.known.begin(), node.known.end());
    spread.insert(node.spread.begin(), node.spread.end());
  }
  // Of two copies of one bug, the one whose triage came further is shown.
  std::ranges::sort(findings, std::greater{},
                    [](const Finding& f) { return std::tie(f.stage, f.folder); });
  std::map<std::string, std::size_t> places;
  for (Finding& finding : findings) {
    finding.hits = 1 + hits[finding.id()];
    finding.known =
        (finding.known || known.contains(finding.id())) && !spread.contains(finding.id());
    if (fixed.contains(finding.id())) {
      summary.fixed.push_back(std::move(finding));
      continue;
    }
    const auto [place, is_first] = places.try_emplace(finding.identity(), summary.findings.size());
    if (is_first) {
      summary.findings.push_back(std::move(finding));
    } else {
      summary.findings[place->second].hits += finding.hits;
      summary.findings[place->second].known |= finding.known;
    }
  }
  std::ranges::sort(summary.findings, {},
                    [](const Finding& f) { return std::tie(f.known, f.folder); });
}

void compare(Summary& summary, const Summary& earlier) {
  summary.earlier = earlier.root;
  std::set<std::string> now, before;
  for (const Finding& finding : summary.findings) now.insert(finding.identity());
  for (const Finding& finding : earlier.findings) {
    before.insert(finding.identity());
    const auto target = summary.targets.find(finding.target);
    const bool was_fuzzed = target != summary.targets.end() && target->second.counts.any_passed();
    if (was_fuzzed && !now.contains(finding.identity())) summary.gone.push_back(finding);
  }
  for (const Finding& finding : summary.findings) {
    if (!before.contains(finding.identity())) summary.new_findings.insert(finding.id());
  }
}

}  // namespace

std::size_t Summary::failures() const {
  return std::ranges::count(findings, false, &Finding::known);
}

std::int64_t Summary::findings_of(const std::string& target) const {
  return std::ranges::count(findings, target, &Finding::target);
}

std::string Summary::problem_of(const std::string& target) const {
  const auto fails = [&](const Finding& f) { return f.target == target && !f.known; };
  if (std::ranges::any_of(findings, fails)) return "";
  const TargetProgress& progress = targets.at(target);
  if (!progress.problem.empty() && findings_of(target) == 0)
    return fmt::format("{} is no longer fuzzed: {}", target, progress.problem);
  return progress.counts.any_passed() ? "" : why_unchecked(target, progress.counts);
}

std::vector<std::string> Summary::problems() const {
  std::vector<std::string> all;
  if (targets.empty()) all.emplace_back("nothing was checked");
  for (const auto& entry : targets) {
    if (std::string problem = problem_of(entry.first); !problem.empty())
      all.push_back(std::move(problem));
  }
  return all;
}

Summary summarize(const fs::path& root, const fs::path& earlier) {
  Summary summary;
  summary.root = root;
  const Store store(
      root, false, [&](const fs::path&, const std::string& why) { summary.damage.push_back(why); });
  summary.nodes = store.all_progress();
  for (const Progress& node : summary.nodes) {
    summary.seconds = std::max(summary.seconds, node.seconds);
    for (const std::string& notice : node.notices)
      summary.notices.push_back(node.node + ": " + notice);
    for (const auto& [name, progress] : node.targets) {
      merge(summary.targets[name], progress);
      summary.counts += progress.counts;
    }
  }
  for (const fs::path& path : list_directory(root / "damaged"))
    summary.notices.push_back("set aside as damaged: " + path.string());
  add_findings(summary, store.findings());
  for (const Finding& finding : summary.findings) summary.targets.try_emplace(finding.target);
  if (!earlier.empty()) compare(summary, summarize(earlier));
  return summary;
}

bool is_running(const Progress& node) {
  return node.running && std::time(nullptr) < node.updated + 30;
}

}  // namespace wavefuzz
