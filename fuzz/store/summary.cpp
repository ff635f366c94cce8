#include "fuzz/store/summary.hpp"

#include <algorithm>

#include "fuzz/targets/relocate.hpp"

namespace wavefuzz {
namespace {

using Names = std::map<std::string, std::string>;

std::string renamed(const Names& moved, const std::string& name) {
  const auto found = moved.find(name);
  return found == moved.end() ? name : found->second;
}

void merge(TargetProgress& total, const TargetProgress& part) {
  total.counts += part.counts;
  total.seconds += part.seconds;
  total.tested += part.tested;
  total.corpus = std::max(total.corpus, part.corpus);
  // Nodes share a corpus, so the one that came furthest stands for all.
  if (part.features <= total.features) return;
  total.features = part.features;
  total.history = part.history;
}

/// One node's progress on one target.
struct Share {
  const Progress* node;
  const Proof* proof;
};

/// Leaves out the nodes whose build has since been replaced on the same kind of device.
std::vector<Share> current_shares(std::vector<Share> shares) {
  const std::vector<Share> all = shares;
  std::erase_if(shares, [&](const Share& share) {
    const Proof* newest = share.proof;
    for (const Share& other : all) {
      const bool is_like = model_of(other.proof->device) == model_of(share.proof->device);
      if (is_like && other.proof->started > newest->started) newest = other.proof;
    }
    return newest->build != share.proof->build;
  });
  return shares;
}

std::vector<Proof> proofs_by_device(const std::vector<Share>& shares) {
  std::vector<Proof> proofs;
  for (const Share& share : shares) {
    const auto same = std::ranges::find(proofs, model_of(share.proof->device),
                                        [](const Proof& proof) { return model_of(proof.device); });
    same == proofs.end() ? proofs.push_back(*share.proof) : void(*same += *share.proof);
  }
  return proofs;
}

void add_findings(Summary& summary, std::vector<Finding> findings,
                  std::map<std::string, std::vector<Share>>& shares) {
  // Of two copies of one bug, the one whose triage came further is shown.
  std::ranges::sort(findings, std::greater{},
                    [](const Finding& f) { return std::tie(f.stage, f.folder); });
  std::map<std::string, std::size_t> places;
  for (Finding& finding : findings) {
    const std::string id = finding.id();
    const auto is_in = [&](std::set<std::string> Standing::* list) {
      return std::ranges::any_of(shares[finding.target], [&](const Share& share) {
        return (share.node->*list).contains(id);
      });
    };
    finding.hits = 1;
    for (const Progress& node : summary.nodes)
      finding.hits += node.hits.contains(id) ? node.hits.at(id) : 0;
    finding.known = (finding.known || is_in(&Standing::known)) && !is_in(&Standing::spread);
    if (is_in(&Standing::fixed)) {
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
  std::ranges::sort(summary.findings, {}, [](const Finding& f) {
    return std::tuple(f.known, f.kind == FailureKind::imprecise, f.minimization.distance, f.folder);
  });
}

void add_outcome(Summary& summary, const std::vector<Unfinished>& unfinished,
                 std::map<std::string, std::vector<Share>>& shares) {
  std::map<std::string, TargetEvidence> evidence;
  std::set<const Progress*> current;
  for (const Finding& finding : summary.findings) {
    summary.targets.try_emplace(finding.target);
    ++(finding.known ? evidence[finding.target].known : evidence[finding.target].failures);
  }
  for (const Unfinished& stuck : unfinished)
    evidence[stuck.target].unfinished.push_back(stuck.file);
  for (auto& [name, target] : summary.targets) {
    for (const Proof& proof : evidence[name].proofs = proofs_by_device(shares[name]))
      target.latest += proof;
    for (const Share& share : shares[name]) current.insert(share.node);
  }
  std::vector<Problem> problems;
  problems.reserve(summary.damage.size() + current.size());
  for (const std::string& why : summary.damage) {
    problems.push_back(
        {"", "a damaged file may hide a finding; the next run sets it aside: " + why, bad_input});
  }
  for (const Progress* node : current) {
    if (!node->error.empty()) problems.push_back({"", node->error, node->error_status});
  }
  summary.outcome = decide(evidence, std::move(problems), summary.notices);
}

/// With `run`, other nodes and other targets are left out.
Summary read_campaign(const fs::path& root, const Progress* run) {
  Summary summary;
  summary.root = root;
  const Store store(
      root, false, [&](const fs::path&, const std::string& why) { summary.damage.push_back(why); });
  summary.nodes = run != nullptr ? std::vector{*run} : store.all_progress();
  std::vector<const Progress*> by_age;
  by_age.reserve(summary.nodes.size());
  for (const Progress& node : summary.nodes) by_age.push_back(&node);
  std::ranges::sort(by_age, {}, &Progress::updated);
  Names moved;
  for (const Progress* node : by_age) {
    for (const auto& [before, now] : node->moved) moved[before] = now;
    for (const auto& entry : node->targets) moved.erase(entry.first);
  }

  std::map<std::string, std::vector<Share>> shares;
  for (const Progress& node : summary.nodes) {
    summary.seconds = std::max(summary.seconds, node.seconds);
    for (const std::string& notice : node.notices)
      summary.notices.push_back(summary.nodes.size() > 1 ? node.node + ": " + notice : notice);
    for (const auto& [name, progress] : node.targets) {
      merge(summary.targets[renamed(moved, name)], progress);
      shares[renamed(moved, name)].push_back({&node, &progress.latest});
      summary.counts += progress.counts;
    }
  }
  for (auto& entry : shares) entry.second = current_shares(std::move(entry.second));
  for (const fs::path& path : list_directory(root / "damaged"))
    summary.notices.push_back("set aside as damaged: " + path.string());

  const auto its_own = [&](auto items) {
    for (auto& item : items) item.target = renamed(moved, item.target);
    std::erase_if(items, [&](auto& item) { return run && !run->targets.contains(item.target); });
    return items;
  };
  add_findings(summary, its_own(store.findings()), shares);
  add_outcome(summary, its_own(store.unfinished()), shares);
  return summary;
}

/// As far as can be told without running either.
bool seem_one_bug(const Finding& a, const Finding& b) {
  const Minimization &x = a.minimization, &y = b.minimization;
  return a.likeness() == b.likeness() &&
         (x.minimized["calls"] == y.minimized["calls"] ||
          (a.apart == b.apart && !x.cause.ends_before(y.cause) && !y.cause.ends_before(x.cause)));
}

void compare(Summary& summary, Summary earlier) {
  summary.earlier = earlier.root;
  std::vector<std::string> names;
  names.reserve(summary.targets.size());
  for (const auto& entry : summary.targets) names.push_back(entry.first);
  std::set<std::string> strangers;
  for (Finding& finding : earlier.findings) {
    const std::optional<std::string> name = counterpart(finding.target, names);
    if (name) finding.target = *name;
    if (!name && strangers.insert(finding.target).second) {
      summary.outcome.warnings.push_back(
          fmt::format("--since: {} is no target of this campaign, so its findings are left out",
                      finding.target));
    }
    const bool was_checked = name && summary.outcome.problems_of(*name).empty() &&
                             summary.targets[*name].latest.counts.passes() > 0;
    if (was_checked &&
        std::ranges::none_of(summary.findings, std::bind_front(seem_one_bug, finding)))
      summary.gone.push_back(finding);
  }
  for (const Finding& finding : summary.findings) {
    if (std::ranges::none_of(earlier.findings, std::bind_front(seem_one_bug, finding)))
      summary.new_findings.insert(finding.id());
  }
}

}  // namespace

std::int64_t Summary::findings_of(const std::string& target) const {
  return std::ranges::count(findings, target, &Finding::target);
}

Summary summarize(const fs::path& root, const fs::path& earlier) {
  Summary summary = read_campaign(root, nullptr);
  if (!earlier.empty()) compare(summary, read_campaign(earlier, nullptr));
  return summary;
}

Summary summarize_run(const fs::path& root, const Progress& run) {
  return read_campaign(root, &run);
}

}  // namespace wavefuzz
