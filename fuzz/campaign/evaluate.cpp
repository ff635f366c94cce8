#include "fuzz/campaign/evaluate.hpp"

#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

/// Only what differs from the failing case, so that the difference is all that one reads.
std::string difference_of(const Json& passing, const Json& failing) {
  if (passing["calls"].size() != failing["calls"].size()) return "without its first call";
  Json changed = Json::object();
  for (const auto& [name, value] : passing["calls"].back().items()) {
    if (failing["calls"].back().value(name, Json()) != value) changed[name] = value;
  }
  return changed.empty() ? "with ordinary values" : "with " + describe_call(changed);
}

}  // namespace

std::vector<Verdict> replay(const Seat& seat, const BuiltTarget& target, const Json& cases,
                            Effort effort, const std::function<void(const Verdict&)>& on_verdict) {
  Json request = target.request("replay");
  request["cases"] = cases;
  request["effort"] = effort;
  return ask(seat, std::move(request),
             [&](const Verdict& verdict, Json&) {
               if (on_verdict) on_verdict(verdict);
               return true;
             })["verdicts"]
      .get<std::vector<Verdict>>();
}

Verdict replay_one(const Seat& seat, const BuiltTarget& target, const Json& c, Effort effort) {
  return replay(seat, target, Json::array({c}), effort).front();
}

Minimization minimize(const Seat& seat, const BuiltTarget& target, const Json& c,
                      const Verdict& verdict, Effort effort, double most_seconds) {
  constexpr int most_evaluations = 2000;
  const double deadline = seconds_now() + most_seconds;
  Json request = target.request("shrink");
  request.update({{"case", c},
                  {"verdict", verdict},
                  {"effort", effort},
                  {"most_evaluations", most_evaluations}});
  return ask(seat, std::move(request), [&](const Verdict&, Json& next) {
    if (seconds_now() < deadline) return true;
    next["most_evaluations"] = next["verdicts"].size();
    return false;
  });
}

std::string describe(const Minimization& m) {
  std::string text = describe(m.failure, m.minimized);
  if (!m.nearest_passing.is_null()) {
    text += labelled("passes", difference_of(m.nearest_passing, m.minimized));
  }
  if (m.crossings.empty()) return text;
  const char* const doubt =
      m.cause.floor < 0x1p16 ? "; at so small a size, that may be chance" : "";
  return text + labelled("boundary", m.crossings.front() + doubt);
}

}  // namespace wavefuzz
