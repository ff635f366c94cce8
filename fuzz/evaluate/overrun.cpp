// The part of the evaluator that deals with a call which outlasts the emulator's budget.
#include <algorithm>

#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

Budget Evaluator::present_budget(const Plan& plan) const {
  Budget budget = budget_for(plan, attempt_ == Attempt::probe ? Effort::fuzzing : effort_);
  if (attempt_ == Attempt::first) budget.workgroup = first_steps_;
  if (attempt_ == Attempt::probe) {
    budget.workgroup = static_cast<std::uint64_t>(probe_steps_);
    budget.unsampled = static_cast<std::uint64_t>(probe_steps_ * launch_allowance);
  }
  return budget;
}

/// A probe may be wrong or declined. All that matters here is whether it ends.
Cost Evaluator::cost_of(const Case& c, int run, double limit) {
  attempt_ = Attempt::probe;
  probe_steps_ = limit;
  trace_ = {};
  try {
    journal_->enter(Journal::Stage::reference);
    trace_.calls = prepare(c, device_bytes());
    trace_.evidence.reserve(trace_.calls.size());
    run_sequence(run);
  } catch (const TooLarge&) {
    memory_.end_call();
  }
  journal_->enter(Journal::Stage::engine);
  probing_seconds_ += trace_.emulated_seconds;
  return trace_.evidence.empty() ? Cost{.ends = true} : trace_.evidence.back().ending.cost;
}

Verdict Evaluator::examine_overrun(const Case& c, Verdict verdict) {
  constexpr auto usual = static_cast<double>(first_workgroup_steps);
  const auto first = static_cast<double>(first_steps_);
  Trace original = std::move(trace_);
  const Evidence& stuck = original.evidence.back();
  const auto allowed = static_cast<double>(budget_for(stuck.call->plan, effort_).workgroup);

  // Some operators have many cases that are too slow, so fuzzing examines only as many as fit in a
  // tenth of its time. An endless loop comes up again and again, and is met soon.
  const bool is_fuzzing = effort_ == Effort::fuzzing;
  const double probed_before = probing_seconds_;
  if (!is_fuzzing || probing_seconds_ <= emulated_seconds_ / 10) {
    const Patience patience{first, first < usual ? first : 10 * usual,
                            is_fuzzing ? usual : std::min(allowed, 10 * usual)};
    const auto probe = [&](const Case& probed, double limit) {
      return cost_of(probed, stuck.run, limit);
    };
    if (never_ends(halvings(c, stuck.index), patience, probe)) {
      verdict = failing({.kind = FailureKind::hang,
                         .message = "a kernel was still running long after it should have ended",
                         .call = stuck.index,
                         .notes = stuck.describe_launches()});
    }
  }
  const double spent = original.emulated_seconds + probing_seconds_ - probed_before;
  if (verdict.failed() || stuck.ending.cost.steps >= allowed) {
    trace_ = std::move(original);
    trace_.emulated_seconds = spent;
    return verdict;
  }
  attempt_ = Attempt::full;
  verdict = run_twice(c, std::move(original.calls));
  trace_.emulated_seconds += spent;
  return verdict;
}

}  // namespace wavefuzz
