#include "fuzz/store/finding_set.hpp"

#include <algorithm>

#include "fuzz/base/random.hpp"

namespace wavefuzz {
namespace {

bool look_alike(const Failure& a, const Failure& b) {
  return a.kind == b.kind && a.tensor == b.tensor && a.location == b.location;
}

/// A cause that explains `original`, which minimized to `duplicate`, and as little else as may be.
Cause alias_for(const Finding& first, const Finding& duplicate, const Json& original) {
  constexpr std::size_t most_aliases = 16;
  const Failure& failure = duplicate.failure;
  Cause alias{failure.kind, failure.tensor, failure.location};
  const Json& call = original["calls"][std::min(failure.call, original["calls"].size() - 1)];
  for (const auto& option : first.minimization.cause.options.items()) {
    const Json value =
        option.value() == "strided" ? option.value() : call.value(option.key(), Json());
    if (first.also.size() < most_aliases)
      alias.options[option.key()] = value.is_array() ? value.back() : value;
  }
  alias.calls = std::min(first.minimization.cause.calls, original["calls"].size());
  // If a narrow alias was not enough, the sizes say nothing about this bug.
  if (std::ranges::count(first.also, alias.key(), &Cause::key) == 0) {
    alias.measure = duplicate.minimization.cause.measure;
    alias.floor = duplicate.minimization.cause.floor;
    alias.smallest = duplicate.minimization.cause.smallest;
  }
  return alias;
}

}  // namespace

Findings::Findings(const Store& store, const Progress& progress)
    : store_(&store), node_(progress.node), moved_(progress.moved), standing_(progress) {
  refresh();
}

void Findings::refresh() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(findings_, [&](const auto& entry) {
    return entry.second.node != node_ && entry.second.stage != Finding::Stage::complete;
  });
  for (const fs::path& folder : list_directory(store_->findings_folder())) {
    if (findings_.contains(folder.filename())) continue;
    std::optional<Finding> finding = store_->finding(folder);
    if (!finding) continue;
    if (moved_.contains(finding->target)) finding->target = moved_.at(finding->target);
    findings_[folder.filename()] = std::move(*finding);
  }
}

Finding Findings::as_it_stands(Finding finding) const {
  const std::string id = finding.id();
  finding.known =
      (standing_.known.contains(id) || is_marked_known(finding)) && !standing_.spread.contains(id);
  return finding;
}

std::optional<Finding> Findings::find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = findings_.find(id);
  return found == findings_.end() ? std::nullopt : std::optional(as_it_stands(found->second));
}

std::vector<Finding> Findings::all_of(const std::string& target) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> its;
  for (const auto& [id, finding] : findings_) {
    if (finding.target == target) its.push_back(as_it_stands(finding));
  }
  return its;
}

std::vector<Finding> Findings::open_of(const std::string& target) const {
  std::vector<Finding> its = all_of(target);
  const std::scoped_lock lock(mutex_);
  std::erase_if(its,
                [&](const Finding& finding) { return standing_.fixed.contains(finding.id()); });
  return its;
}

Standing Findings::standing() const {
  const std::scoped_lock lock(mutex_);
  return standing_;
}

fs::path Findings::new_folder_for(const Finding& finding) const {
  for (std::uint64_t name = hash_text(dump(finding.minimization.minimized) + node_);;
       name = mix(name)) {
    fs::path folder =
        store_->findings_folder() /
        fmt::format("{}-{}-{:06x}", slug_of(finding.target), finding.kind, name >> 40);
    if (!fs::exists(folder)) return folder;
  }
}

bool Findings::add(Finding& finding) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, other] : findings_) {
    const bool in_triage = other.node == node_ && other.stage == Finding::Stage::found &&
                           !standing_.fixed.contains(id);
    if (in_triage && !finding.passed_before && other.target == finding.target &&
        look_alike(other.failure, finding.failure)) {
      ++standing_.hits[id];
      return false;
    }
  }
  const Json& c = finding.minimization.minimized;
  finding.folder = new_folder_for(finding);
  create_finding(finding, c);
  findings_[finding.id()] = finding;
  return true;
}

Finding Findings::update(Finding finding) {
  const std::scoped_lock lock(mutex_);
  Finding& held = findings_[finding.id()];
  finding.also = held.also;
  save_finding(finding);
  held = std::move(finding);
  return as_it_stands(held);
}

void Findings::rename_for_kind(Finding& finding) {
  if (finding.id().find(fmt::format("-{}-", finding.kind)) != std::string::npos) return;
  const std::scoped_lock lock(mutex_);
  const std::string earlier = finding.id();
  const fs::path folder = new_folder_for(finding);
  fs::rename(std::exchange(finding.folder, folder), folder);
  Finding& held = findings_[finding.id()] = findings_[earlier];
  held.folder = folder;
  findings_.erase(earlier);
  standing_.hits[finding.id()] = standing_.hits[earlier];
  standing_.hits.erase(earlier);
}

void Findings::merge(const std::string& id, const Finding& duplicate, const Json& original) {
  const std::scoped_lock lock(mutex_);
  // Another node's finding may be gone for a moment, while that node rewrites it.
  if (const auto first = findings_.find(id); first != findings_.end()) {
    first->second.also.push_back(alias_for(first->second, duplicate, original));
    if (first->second.node == node_) save_finding(first->second);
  }
  standing_.hits[id] += 1 + standing_.hits[duplicate.id()];
  standing_.hits.erase(duplicate.id());
  findings_.erase(duplicate.id());
  const fs::path discarded = store_->work_folder(node_) / duplicate.id();
  fs::rename(duplicate.folder, discarded);
  fs::remove_all(discarded);
}

void Findings::count_hit(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  ++standing_.hits[id];
}

void Findings::set(std::set<std::string> Standing::* list, const std::string& id, bool is_in) {
  const std::scoped_lock lock(mutex_);
  is_in ? void((standing_.*list).insert(id)) : void((standing_.*list).erase(id));
}

}  // namespace wavefuzz
