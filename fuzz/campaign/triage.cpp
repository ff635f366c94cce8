// From a caught failure to a finding: stored, confirmed, minimized, told apart, and reproduced.
#include <fmt/chrono.h>

#include <algorithm>

#include "fuzz/campaign/campaign.hpp"
#include "fuzz/campaign/confirm.hpp"
#include "fuzz/campaign/ingredients.hpp"
#include "fuzz/core/random.hpp"

namespace wavefuzz {
namespace {

using Stage = Finding::Stage;

constexpr double most_minimizing_seconds = 120;
constexpr std::size_t most_aliases = 16;

bool look_alike(const Failure& a, const Failure& b) {
  return a.kind == b.kind && a.tensor == b.tensor && a.location == b.location;
}

std::string own_flags_text(const fs::path& user_file) {
  try {
    const Command flags{ingredients_of(user_file).flags};
    return flags.words.empty() ? "" : " " + flags.text();
  } catch (const Error&) {
    return " and the module's own";
  }
}

Json environment_of(const Seat& seat, const Device& device, const BuiltTarget& target,
                    const std::string& build) {
  Json environment{{"device", device.description}, {"build", build}, {"version", WAVEFUZZ_VERSION}};
  if (seat.gpu >= 0)
    environment.update({{"gpu", seat.gpu},
                        {"driver", device.facts["driver"]},
                        {"runtime", device.facts["runtime"]}});
  const std::vector<std::string> toolchain = build_record(seat.platform, "toolchain");
  if (toolchain.size() == 2)
    environment.update({{"compiler", toolchain[0]}, {"flags", toolchain[1]}});
  if (target.is_python()) {
    environment.update({{"compiler", target.python["toolchain"]},
                        {"flags", describe_call(target.python["variant"])}});
  } else if (!target.user_file.empty()) {
    environment["flags"] = environment.value("flags", "") + own_flags_text(target.user_file);
  }
  environment["all_checkers"] = seat.checking.all_checkers;
  return environment;
}

}  // namespace

bool Campaign::is_open(const Finding& finding) const {
  return std::ranges::count(progress_.fixed, finding.id()) == 0;
}

/// Other nodes add findings and finish them while this one runs.
void Campaign::load_findings() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(findings_, [&](const auto& entry) {
    return entry.second.node != settings_.node && entry.second.stage != Stage::complete;
  });
  for (const fs::path& folder : list_directory(store_.findings_folder())) {
    if (findings_.contains(folder.filename())) continue;
    if (const std::optional<Finding> finding = store_.finding(folder)) publish(*finding);
  }
}

/// For a finding of an earlier run: whether it is still there, with triage left for this node.
bool Campaign::still_stands(const Seat& seat, const Chore& chore) {
  const Finding& finding = chore.finding;
  // An old finding must not fail a run of the build that mends it.
  if (finding.environment.value("device", "") == device_.description) {
    const BuiltTarget target = caches_.cached(targets_[chore.target]);
    const bool is_fixed = finding.environment.value("build", "") != builds_[chore.target] &&
                          is_mended(seat, target, finding);
    const std::scoped_lock lock(mutex_);
    std::erase(progress_.fixed, finding.id());
    if (is_fixed) {
      progress_.fixed.push_back(finding.id());
      screen_->say(
          printable(fmt::format("fixed: {} passes on this build\n", finding.folder.string())));
      return false;
    }
  }
  if (finding.stage != Stage::found) check_spread(seat, chore.target, finding);
  return finding.node == settings_.node && finding.stage != Stage::complete;
}

std::optional<Campaign::Chore> Campaign::admit(const Seat& seat, std::size_t index,
                                               const Catch& caught) {
  const BuiltTarget& target = targets_[index];
  const Failure& failure = caught.verdict.failure;
  Finding finding{.target = target.name,
                  .kind = failure.kind,
                  .node = settings_.node,
                  .found_at = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
                  .found_after = elapsed(),
                  .environment = environment_of(seat, device_, target, builds_[index]),
                  .failure = failure,
                  .minimization = {.minimized = caught.c, .failure = failure}};
  finding.minimization.cause = {failure.kind, failure.tensor, failure.location};
  {
    const std::scoped_lock lock(mutex_);
    if (fuzzing_ends_) return std::nullopt;
    for (const auto& [id, other] : findings_) {
      const bool in_triage = other.node == settings_.node && other.stage == Stage::found;
      if (!in_triage || other.target != target.name || !look_alike(other.failure, failure))
        continue;
      ++progress_.hits[id];
      return std::nullopt;
    }
    for (std::uint64_t name = hash_text(dump(caught.c) + settings_.node);
         finding.folder.empty() || fs::exists(finding.folder); name = mix(name)) {
      finding.folder = store_.findings_folder() /
                       fmt::format("{}-{}-{:06x}", target.slug(), failure.kind, name >> 40);
    }
    try {
      create_finding(finding, caught.c);
    } catch (const std::exception& error) {
      screen_->say(fmt::format("{}: {}\n{}This case could not be stored:\n{}",
                               printable(target.name), failure.kind, describe(failure, caught.c),
                               case_text(caught.c)));
      throw machine_error("{}", error.what());
    }
    publish(finding);
    schedule_->hold(index, 1);
    if (settings_.stop_on_finding && settings_.known.empty()) fuzzing_ends_ = true;
  }
  screen_->say(printable(fmt::format("{}: {} after {}; minimizing\n", target.name, failure.kind,
                                     duration_text(finding.found_after))));
  return Chore{index, finding, true, caught.earlier};
}

void Campaign::triage(const Seat& seat, const Chore& chore) {
  Finding finding = chore.finding;
  const auto cached = [&] { return caches_.cached(targets_[chore.target]); };
  if (finding.stage == Stage::found) {
    const Json original = finding.minimization.minimized;
    if (const auto confirmed = confirm(seat, targets_[chore.target], chore.earlier, finding)) {
      finding.minimization = minimize(seat, cached(), confirmed->c, confirmed->verdict,
                                      Effort::shrinking, most_minimizing_seconds);
      finding.kind = finding.minimization.failure.kind;
      if (merge_duplicate(finding, original)) return;
      examine(seat, cached(), finding);
      if (!finding.flaky() && finding.kind != "hang" &&
          seats_.another_passes(seat, cached(), finding.minimization.minimized)) {
        finding.only_on = gpu_name(seat.gpu);
      }
    } else if (const int gpu = finding.environment.value("gpu", seat.gpu); gpu != seat.gpu) {
      finding.only_on = gpu_name(gpu);  // As when that GPU was retired before it could confirm.
    }
    if (merge_duplicate(finding, original)) return;
    finding.stage = Stage::minimized;
    save_finding(finding);
    publish(finding);
    check_spread(seat, chore.target, finding);
  }
  try {
    finding.reproducer =
        write_reproducer(seat, device_.description, cached(), finding.minimization.minimized,
                         failing(finding.minimization.failure), finding.folder);
  } catch (const Error& error) {
    finding.reproducer = {false, error.what()};
  }
  const std::scoped_lock lock(mutex_);
  finding.stage = Stage::complete;
  finding.also = findings_[finding.id()].also;
  save_finding(finding);
  publish(finding);
  const Finding& held = findings_[finding.id()];
  screen_->say("\n" + describe(held) + "\n");
  if (settings_.stop_on_finding && !held.known) fuzzing_ends_ = true;
}

/// The earlier finding learns to explain cases like `original`, so that they are only counted.
bool Campaign::merge_duplicate(const Finding& finding, const Json& original) {
  const std::scoped_lock lock(mutex_);
  const auto same = std::ranges::find_if(findings_, [&](const auto& entry) {
    const Finding& other = entry.second;
    return other.stage != Stage::found && other.identity() == finding.identity() && is_open(other);
  });
  if (same == findings_.end()) return false;
  Finding& first = same->second;
  Cause alias{finding.failure.kind, finding.failure.tensor, finding.failure.location};
  const Json& call =
      original["calls"][std::min(finding.failure.call, original["calls"].size() - 1)];
  for (const auto& option : first.minimization.cause.options.items()) {
    const Json value = call.value(option.key(), Json());
    if (first.also.size() < most_aliases)
      alias.options[option.key()] = value.is_array() ? value.back() : value;
  }
  alias.calls = std::min(first.minimization.cause.calls, original["calls"].size());
  alias.measure = finding.minimization.cause.measure;
  alias.floor = finding.minimization.cause.floor;
  if (std::ranges::any_of(first.also, [&](const Cause& c) { return c.key() == alias.key(); }))
    alias.measure.clear();
  first.also.push_back(alias);
  if (first.node == settings_.node) save_finding(first);

  progress_.hits[first.id()] += 1 + progress_.hits[finding.id()];
  progress_.hits.erase(finding.id());
  findings_.erase(finding.id());
  const fs::path discarded = store_.work_folder(settings_.node) / finding.id();
  fs::rename(finding.folder, discarded);
  fs::remove_all(discarded);
  screen_->say(printable(fmt::format("{}: that was {} again\n", first.target, first.id())));
  return true;
}

}  // namespace wavefuzz
