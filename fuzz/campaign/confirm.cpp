#include "fuzz/campaign/confirm.hpp"

#include <algorithm>

#include "fuzz/campaign/caches.hpp"
#include "fuzz/campaign/scratch.hpp"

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
    const Seat seat{.checking = {.all_checkers = true}};
    const Verdict verdict =
        replay_one(seat, build_target(target.name, Platform::emulator), c, Effort::shrinking);
    return verdict.failure.location.empty() ? Failure{} : verdict.failure;
  } catch (const Error&) {
    return {};  // The finding stands without it, as where the target does not build there.
  }
}

}  // namespace

std::optional<Confirmed> confirm(const Seat& seat, const BuiltTarget& target,
                                 const std::vector<Json>& earlier, Finding& finding) {
  constexpr int most_attempts = 5;
  const Json& alone = finding.minimization.minimized;
  while (finding.attempts < most_attempts) {
    const Scratch caches(seat.scratch);
    const BuiltTarget fresh = with_caches_in(target, caches.path());
    Confirmed attempt{alone, replay_one(seat, fresh, alone, Effort::shrinking)};
    if (!attempt.verdict.failed() && finding.attempts == 0 && !earlier.empty()) {
      attempt.c = after(earlier, alone);
      attempt.verdict = replay_one(seat, fresh, attempt.c, Effort::shrinking);
    }
    ++finding.attempts;
    if (!attempt.verdict.failed()) continue;
    ++finding.reproduced;
    return attempt;
  }
  return std::nullopt;
}

void examine(const Seat& seat, const BuiltTarget& target, Finding& finding) {
  const Json& c = finding.minimization.minimized;
  for (int left = finding.kind == "hang" ? 0 : is_fatal(finding.kind) ? 1 : 3; left > 0; --left) {
    ++finding.attempts;
    finding.reproduced += replay_one(seat, target, c, Effort::shrinking).failed();
  }
  const Failure diagnosis = diagnose(target, c);
  if (diagnosis.message != finding.minimization.failure.message) finding.diagnosis = diagnosis;
}

bool has_spread(const Seat& seat, const BuiltTarget& target, const Finding& finding) {
  const Json& passing = finding.minimization.nearest_passing;
  // A flaky finding's may have passed by luck.
  if (passing.is_null() || finding.flaky() || !finding.only_on.empty()) return false;
  try {
    const Verdict verdict = replay_one(seat, target, passing, Effort::shrinking);
    return verdict.failed() && verdict.failure.kind == finding.kind;
  } catch (const Error&) {
    return false;  // As when the operator no longer allows that case.
  }
}

bool is_mended(const Seat& seat, const BuiltTarget& target, const Finding& finding) {
  // Passing once proves nothing, and nor does passing on a GPU that always did.
  if (finding.flaky() || !finding.only_on.empty()) return false;
  try {
    const Json cases =
        Json::array({finding.minimization.minimized, read_json(finding.folder / "case.json")});
    const std::vector<Verdict> verdicts = replay(seat, target, cases, Effort::shrinking);
    return verdicts[0].status != Status::skipped &&
           std::ranges::none_of(verdicts, &Verdict::failed);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace wavefuzz
