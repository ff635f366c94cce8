// The verbs that work on stored cases: replay, minimize and repro.
#include <fmt/ranges.h>
#include <algorithm>

#include "fuzz/base/random.hpp"
#include "fuzz/base/screen.hpp"
#include "fuzz/cli/common.hpp"
#include "fuzz/repro/issue.hpp"
#include "fuzz/repro/repro.hpp"
#include "fuzz/store/case_paths.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/worker.hpp"
#include "fuzz/triage/triage.hpp"

namespace wavefuzz {
namespace {

/// A finding from one emulated chip may well pass on another.
void use_chip_of(const std::vector<StoredCase>& cases) {
  std::set<std::string> chips;
  for (const StoredCase& c : cases) {
    if (c.record) chips.insert(chip_in(c.record->recorded("device")));
  }
  chips.erase("");
  if (chips.size() > 1) {
    throw input_error("these findings are from {}; replay them apart, or choose with --chip",
                      fmt::join(chips, " and "));
  }
  if (!chips.empty()) emulate_chip(*chips.begin());
}

std::string draft_of(const StoredCase& c) { return c.record ? c.record->draft : ""; }

/// Findings on one target may have been made under different drafts.
std::string key_of(const StoredCase& c) {
  return draft_of(c).empty()
             ? c.target
             : fmt::format("{} (draft {:06x})", c.target, hash_text(draft_of(c)) >> 40);
}

/// Stored cases, all valid, with their targets built and a runner to run them.
struct CaseSet {
  std::vector<StoredCase> cases;
  Device device;
  Runner runner;
  std::map<std::string, BuiltTarget> targets;
  double start = 0;

  CaseSet(const Options& options, bool single) {
    const Runner settings = runner_settings(options);
    if (!options.target.empty()) check_target_name(options.target);
    for (const std::string& path : options.operands) {
      std::ranges::move(read_stored(path, options.target), std::back_inserter(cases));
    }
    if (single && cases.size() > 1)
      throw input_error("{} holds {} cases; name one", options.operands.front(), cases.size());
    for (const StoredCase& c : cases) about(c.file, [&] { check_target_name(c.target); });
    if (options.chip.empty()) use_chip_of(cases);
    device = announce_device(options);
    runner = device.runners(settings, 1).front();
    if (single) runner = runner_for(cases.front());
    std::set<std::string> moved;
    for (const StoredCase& c : cases) {
      if (!c.moved_from.empty() && moved.insert(c.moved_from).second)
        say(options,
            fmt::format("note: {} is gone, and {} stands for it\n", c.moved_from, c.target));
    }

    std::vector<std::string> bundled;
    for (const StoredCase& c : cases) {
      if (std::ranges::count(bundled_targets(), c.target, &Bundled::name) != 0)
        bundled.push_back(c.target);
    }
    build_targets(bundled, device.platform);  // Together, so that they build in parallel.
    for (const StoredCase& c : cases) {
      const std::string key = key_of(c);
      if (targets.contains(key)) continue;
      validate(targets[key] = build_target(c.target, device.platform, draft_of(c)), cases_of(key));
    }
    start = seconds_now();
  }

  /// A finding is replayed under the checkers that saw it.
  Runner runner_for(const StoredCase& c) const {
    Runner own = runner;
    if (c.record) own.checking = c.record->with_own_checkers(own.checking);
    return own;
  }

  std::vector<StoredCase*> cases_of(const std::string& key) {
    std::vector<StoredCase*> its;
    for (StoredCase& c : cases) {
      if (key_of(c) == key) its.push_back(&c);
    }
    return its;
  }
  Json result(const Counts& counts) const {
    return result_json(device, counts, seconds_now() - start);
  }
};

Json finding_entry(const StoredCase& c, const Failure& failure) {
  const fs::path path = c.finding.empty() ? c.file : c.finding;
  return {{"target", c.target},
          {"kind", failure.kind},
          {"path", fs::absolute(path).lexically_normal().string()},
          {"failure", failure}};
}

std::string next_line(const Options& options, std::vector<std::string> words,
                      const std::string& target) {
  words.insert(words.begin(), "wavefuzz");
  words.insert(words.end(), {"--target", target});
  if (options.device != "auto") words.insert(words.end(), {"--device", options.device});
  std::ranges::copy(emulator_words(options), std::back_inserter(words));
  return labelled("next", Command{words}.text());
}

std::string verdict_text(const Options& options, const StoredCase& c, const Verdict& verdict) {
  const std::string subject = fmt::format("{} on {}", c.file.string(), c.target);
  switch (verdict.status) {
    case Status::passed: return fmt::format("passed    {}\n", subject);
    case Status::partial:
      return fmt::format("partial   {}: right in the {:.2g}% of the output that was compared\n",
                         subject, 100 * verdict.checked_share);
    case Status::declined: return fmt::format("declined  {}: {}\n", subject, verdict.reason);
    case Status::skipped: return fmt::format("skipped   {}: {}\n", subject, verdict.reason);
    case Status::failed: break;
  }
  const bool is_minimized = c.file.filename() == "minimized.json";
  return fmt::format(
      "FAILED    {}: {}\n{}{}", subject, verdict.failure.kind, describe(verdict.failure, c.c),
      is_minimized ? next_line(options, {"repro", c.file, "--out", "reproducer"}, c.target)
                   : next_line(options, {"minimize", c.file, "--out", "minimized.json"}, c.target));
}

/// In order. Neighbours that need the same checkers share a request.
std::vector<Verdict> replay_stored(
    const CaseSet& set, const BuiltTarget& target, const std::vector<StoredCase*>& cases,
    const std::function<void(const StoredCase&, const Verdict&)>& on_verdict) {
  std::vector<Verdict> verdicts;
  while (verdicts.size() < cases.size()) {
    const Runner runner = set.runner_for(*cases[verdicts.size()]);
    Replay request{.effort = Effort::replaying};
    for (std::size_t i = verdicts.size();
         i < cases.size() && set.runner_for(*cases[i]).checking == runner.checking; ++i) {
      request.cases.push_back(cases[i]->c);
    }
    replay(runner, target, std::move(request), [&](const Verdict& verdict) {
      const StoredCase& c = *cases[verdicts.size()];
      on_verdict(c, verdicts.emplace_back(
                        excusing_slowness(runner, target, c.c, verdict, Effort::replaying)));
    });
  }
  return verdicts;
}

TargetEvidence evidence_of(const Runner& runner, const BuiltTarget& target,
                           const std::vector<StoredCase*>& cases,
                           const std::vector<Verdict>& verdicts) {
  // One case may well have nothing to compare. If all of them do, the reference is at fault.
  const bool is_hollow = std::ranges::all_of(verdicts, &Verdict::specifies_nothing);
  Proof proof{.asked = cases.size()};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    proof.counts.add(verdict.status);
    const bool is_answered = verdict.failed() || verdict.refusal_is_right ||
                             (verdict.passed() && (!is_hollow || !cases[i]->finding.empty()));
    proof.answered += is_answered;
    if (is_answered) continue;
    const auto weight = static_cast<double>(dump(cases[i]->c["calls"]).size());
    proof.thoroughness.add_omission(
        verdict.passed()
            ? Omission{Status::skipped, Limit::data, 1, "the reference gives no element a value",
                       cases[i]->c, weight}
            : Omission{verdict.status, verdict.limit, 1, verdict.reason, cases[i]->c, weight});
  }
  if (proof.counts.failed == 0 && proof.counts.passes() > 0)
    ++(uses_device(runner, target, verdicts) ? proof.thoroughness.on_device
                                             : proof.thoroughness.on_host);
  return {{proof}, proof.counts.failed};
}

}  // namespace

int replay_verb(const Options& options) {
  CaseSet set(options, false);
  Counts counts;
  Json findings = Json::array(), results = Json::array();
  std::map<std::string, TargetEvidence> evidence;
  for (const auto& entry : set.targets) {
    const BuiltTarget& target = entry.second;
    const std::vector<StoredCase*> its = set.cases_of(entry.first);
    const auto verdicts =
        replay_stored(set, target, its, [&](const StoredCase& c, const Verdict& verdict) {
          say(options, verdict_text(options, c, verdict));
          counts.add(verdict.status);
          results.push_back({{"path", c.file.string()},
                             {"target", c.target},
                             {"status", verdict.status},
                             {"checked_share", verdict.checked_share},
                             {"reason", verdict.reason}});
          if (verdict.failed()) findings.push_back(finding_entry(c, verdict.failure));
        });
    evidence[entry.first] = evidence_of(set.runner, target, its, verdicts);
  }
  say(options, fmt::format("{}; {} failed\n", counts_text(counts), counts.failed));
  if (counts.failed == 0 && std::ranges::any_of(set.cases, &StoredCase::target_is_assumed))
    say(options, "note: a case file names no target, so the correct one ran; see --target\n");
  Json json = set.result(counts);
  json.update({{"findings", findings}, {"results", results}});
  return end_verb(options, std::move(json), decide(evidence, {}, {}));
}

int minimize_verb(const Options& options) {
  const double most_seconds = parse_seconds(options.time.empty() ? "10m" : options.time, "--time");
  CaseSet set(options, true);
  const StoredCase& c = set.cases.front();
  const BuiltTarget& target = set.targets.begin()->second;
  Effort effort = Effort::shrinking;
  Verdict verdict = replay_one(set.runner, target, c.c, effort);
  if (!verdict.failed()) verdict = replay_one(set.runner, target, c.c, effort = Effort::replaying);
  set.runner.checking.all_checkers |= needs_all_checkers(verdict.failure.kind);
  if (verdict.status == Status::skipped)
    throw machine_error("{} was skipped: {}", c.file.string(), verdict.reason);
  if (!verdict.failed()) {
    throw input_error(
        "{} does not fail on {}, so there is nothing to minimize; check --target and --device",
        c.file.string(), c.target);
  }

  const Minimization m = search(set.runner, target, Shrink{{c.c, effort}, verdict}, most_seconds);
  say(options, fmt::format("{}: {}, minimized in {} evaluations\n{}", c.target, m.failure.kind,
                           m.evaluations, describe(m)));
  const std::string name = c.finding.empty() ? c.file.stem() : fs::canonical(c.finding).filename();
  const fs::path out = !options.out.empty() ? options.out : name + ".min.json";
  try {
    make_directories(out.parent_path());
    write_file(out, case_text(m.minimized));
  } catch (const Error&) {
    say(options, case_text(m.minimized));
    throw;
  }
  say(options, labelled("wrote", out.string()) +
                   next_line(options, {"repro", out, "--out", "reproducer"}, c.target));
  Json json = set.result({.failed = 1});
  json["findings"].push_back(finding_entry(c, m.failure));
  json.update({{"cases", m.evaluations + 1},
               {"evaluations", m.evaluations},
               {"out", out.string()},
               {"minimized", m.minimized},
               {"nearest_passing", m.nearest_passing},
               {"crossings", m.crossings}});
  print_json(options, json);
  return nothing_found;
}

int repro_verb(const Options& options) {
  CaseSet set(options, true);
  const StoredCase& c = set.cases.front();
  const BuiltTarget& target = set.targets.begin()->second;
  const Verdict verdict = replay_one(set.runner, target, c.c, Effort::replaying);
  set.runner.checking.all_checkers |= needs_all_checkers(verdict.failure.kind);
  Finding finding{.target = target.name,
                  .environment = environment_of(set.runner, set.device, target)};
  if (c.record && c.record->minimization.minimized["calls"] == c.c["calls"])
    finding.minimization = c.record->minimization;
  finding.minimization.minimized = c.c;
  finding.minimization.failure = verdict.failure;
  const Reproducer& reproducer = finding.reproducer =
      write_reproducer({&set.runner, set.device.description, &target, finding.minimization, verdict,
                        options.standalone},
                       options.out);
  const fs::path file = fs::path(options.out) / reproducer_name(target);
  if (verdict.failed()) write_issue(finding, file);
  say(options, fmt::format("wrote {}\n{}{}", file.string(),
                           labelled(reproducer.verified ? "fails" : "UNVERIFIED ", reproducer.note),
                           labelled("next", reproducer_command(file, reproducer))));
  Counts counts;
  counts.add(verdict.status);
  Json json = set.result(counts);
  if (verdict.failed()) json["findings"].push_back(finding_entry(c, verdict.failure));
  json.update(
      {{"out", file.string()}, {"verified", reproducer.verified}, {"note", reproducer.note}});
  print_json(options, json);
  return nothing_found;
}

}  // namespace wavefuzz
