#include "fuzz/triage/confirm.hpp"

#include <algorithm>

#include "fuzz/base/scratch.hpp"
#include "fuzz/targets/caches.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

/// The last calls keep their data, since a call's seed counts up from the case's.
Json after(const std::vector<Json>& earlier, Json c) {
  Json calls = Json::array();
  for (const Json& before : earlier) {
    if (calls.size() + before["calls"].size() + c["calls"].size() > max_calls) break;
    calls.insert(calls.end(), before["calls"].begin(), before["calls"].end());
  }
  c["seed"] = c.value("seed", std::uint64_t{1}) - calls.size();
  c["calls"].insert(c["calls"].begin(), calls.begin(), calls.end());
  return c;
}

Failure diagnose(const BuiltTarget& target, const Json& c) {
  try {
    if (!why_unsupported(Platform::emulator).empty()) return {};
    const Runner runner{.checking = {.all_checkers = true, .ignored = {}}};
    const Verdict verdict =
        replay_one(runner, build_target(target.name, Platform::emulator, target.code->draft()), c,
                   Effort::shrinking);
    return verdict.failure.location.empty() ? Failure{} : verdict.failure;
  } catch (const Error&) {
    return {};  // The finding stands without it, as where the target does not build there.
  }
}

}  // namespace

std::optional<Confirmed> confirm(const Runner& runner, const BuiltTarget& target,
                                 const std::vector<Json>& earlier, Finding& finding) {
  constexpr int most_attempts = 5;
  const Json& alone = finding.minimization.minimized;
  while (finding.attempts < most_attempts) {
    const Scratch caches(runner.scratch);
    const BuiltTarget fresh = with_caches_in(target, caches.path());
    Confirmed attempt{alone, replay_one(runner, fresh, alone, Effort::shrinking)};
    if (!attempt.verdict.failed() && finding.attempts == 0 && !earlier.empty()) {
      attempt.c = after(earlier, alone);
      attempt.verdict = replay_one(runner, fresh, attempt.c, Effort::shrinking);
    }
    ++finding.attempts;
    if (!attempt.verdict.failed()) continue;
    ++finding.reproduced;
    return attempt;
  }
  return std::nullopt;
}

void examine(const Runner& runner, const BuiltTarget& target, Finding& finding) {
  const Json& c = finding.minimization.minimized;
  const std::size_t times = finding.kind == FailureKind::hang ? 0 : is_fatal(finding.kind) ? 1 : 3;
  // A process that opens a GPU from Python takes seconds, and one call needs no state from before.
  const bool shares_process = runner.platform != Platform::emulator && c["calls"].size() == 1 &&
                              target.code->language() == Language::python;
  const Replay again{std::vector<Json>(times, c), Effort::shrinking, shares_process};
  for (const Verdict& verdict : replay(runner, target, again)) {
    ++finding.attempts;
    finding.reproduced += verdict.failed();
  }
  if (finding.kind == FailureKind::hang && runner.platform == Platform::emulator) return;
  const Failure diagnosis = diagnose(target, c);
  if (diagnosis.message != finding.minimization.failure.message) finding.diagnosis = diagnosis;
}

bool is_mended(Runner runner, const BuiltTarget& target, const Finding& finding) {
  // Passing once proves nothing, and nor does passing on a GPU that always did.
  if (finding.flaky() || !finding.only_on.empty()) return false;
  runner.checking = finding.with_own_checkers(runner.checking);
  try {
    const Json& minimized = finding.minimization.minimized;
    const Verdict small = replay_one(runner, target, minimized, Effort::shrinking);
    if (!small.is_right()) return false;
    const Verdict found =
        replay_one(runner, target, read_json(finding.folder / "case.json"), Effort::shrinking);
    // The case as found may be more than this device can check, now that it runs to its end.
    const bool is_too_large =
        found.status == Status::skipped && found.limit != Limit::target_memory;
    return (found.is_right() || is_too_large) && uses_device(runner, target, {small, found});
  } catch (const Error&) {
    return false;  // As when the operator no longer allows the case.
  }
}

bool are_one_bug(const Runner& runner, const BuiltTarget& target, const Finding& earlier,
                 const Finding& later) {
  constexpr double most_seconds = 30;
  const Minimization &a = earlier.minimization, &b = later.minimization;
  if (earlier.likeness() != later.likeness()) return false;
  if (later.passed_before) return earlier.apart == later.apart;
  // A rare failure must not excuse a certain one.
  if (earlier.flaky() || later.flaky()) return later.flaky() || !earlier.known;
  if (!later.only_on.empty() || a.minimized["calls"] == b.minimized["calls"]) return true;
  if (!a.cause.measure.empty() && a.cause.measure == b.cause.measure &&
      a.cause.floor == b.cause.floor)
    return true;
  try {
    return !search(runner, target, LieApart{{b.representative()}, a.representative()}, most_seconds)
                .yes;
  } catch (const Error&) {
    return false;  // As when the operator no longer allows the earlier case.
  }
}

std::optional<Confirmed> first_regression(const Runner& runner, const BuiltTarget& target,
                                          const Finding& finding) {
  // A flaky finding's cases may have passed by luck.
  if (finding.flaky() || !finding.only_on.empty()) return std::nullopt;
  std::vector<Json> cases;
  for (const std::string& text : ask(runner, target, Validate{passing_cases(finding)}).texts) {
    if (!text.empty()) cases.push_back(parse_json(text));
  }
  std::optional<Confirmed> regression;
  const auto fails_alike = [&](const Verdict& verdict) {
    return verdict.failed() && verdict.failure.kind == finding.kind;
  };
  // They share a process for speed, so one that fails is tried again alone.
  const auto weigh = [&](const Verdict& verdict, std::size_t number, Replay& next) {
    if (!fails_alike(verdict)) return true;
    Verdict alone = replay_one(runner, target, cases[number], Effort::shrinking);
    if (!fails_alike(alone)) return true;
    regression = {cases[number], std::move(alone)};
    next.cases.clear();
    return false;
  };
  ask(runner, target, Replay{cases, Effort::fuzzing, true}, weigh);
  return regression;
}

}  // namespace wavefuzz
