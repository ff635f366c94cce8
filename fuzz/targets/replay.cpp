#include "fuzz/targets/replay.hpp"

#include <algorithm>
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

/// Only what differs from the failing case, so that the difference is all that one reads.
std::string difference_of(const Json& passing, const Json& failing) {
  if (passing["calls"].size() != failing["calls"].size()) return "without its first call";
  Json changed = Json::object();
  for (const auto& [name, value] : passing["calls"].back().items()) {
    if (name != "values" && failing["calls"].back().value(name, Json()) != value)
      changed[name] = value;
  }
  return changed.empty() ? "with ordinary values" : "with " + describe_call(changed, true);
}

/// The minimized case without the parameters that the failure does not depend on.
Json what_matters(const Minimization& m) {
  Json c = m.minimized;
  if (m.relevant.empty() || c["calls"].size() != 1) return c;
  for (const auto& [name, value] : m.minimized["calls"][0].items()) {
    if (name != "values" && std::ranges::count(m.relevant, name) == 0) c["calls"][0].erase(name);
  }
  return c;
}

}  // namespace

std::vector<Verdict> replay(const Runner& runner, const BuiltTarget& target, Replay request,
                            const std::function<void(const Verdict&)>& on_verdict) {
  std::vector<Verdict> verdicts;
  ask(runner, target, std::move(request), [&](const Verdict& verdict, std::size_t, Replay&) {
    verdicts.push_back(verdict);
    if (on_verdict) on_verdict(verdict);
    return true;
  });
  return verdicts;
}

Verdict replay_one(const Runner& runner, const BuiltTarget& target, const Json& c, Effort effort) {
  return replay(runner, target, {std::vector(1, c), effort}).front();
}

Verdict excusing_slowness(const Runner& runner, const BuiltTarget& target, const Json& c,
                          Verdict verdict, Effort effort) {
  const bool timed_out =
      verdict.failure.kind == FailureKind::hang && verdict.seconds >= runner.hang_seconds;
  if (!timed_out ||
      !ask(runner, target, IsMerelySlow{{c, effort}, verdict.failure.call, verdict.seconds}).yes) {
    return verdict;
  }
  return skipped(Limit::hang_timeout,
                 "it outlasted --hang-timeout, as the times of smaller cases predict");
}

bool uses_device(const Runner& runner, const BuiltTarget& target,
                 const std::vector<Verdict>& verdicts) {
  return std::ranges::any_of(verdicts, &Verdict::ran_on_device) ||
         ask(runner, target, UsesDevice{}).yes;
}

std::string describe(const Minimization& m) {
  std::string text;
  if (!m.condition.empty())
    text = labelled("fails", (m.cause.condition.is_exact ? "when " : "only when ") + m.condition);
  text += labelled("rule out", m.precondition) + describe(m.failure, what_matters(m));
  if (!m.nearest_passing.is_null()) {
    text += labelled("passes", difference_of(m.nearest_passing, m.representative()));
  }
  if (m.crossings.empty()) return text;
  const char* const doubt =
      m.cause.floor < 0x1p16 ? "; at so small a size, that may be chance" : "";
  return text + labelled("boundary", m.crossings.front() + doubt);
}

}  // namespace wavefuzz
