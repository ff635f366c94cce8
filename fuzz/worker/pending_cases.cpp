#include "fuzz/worker/pending_cases.hpp"

namespace wavefuzz {
namespace {

// A copy would leave the backend pointing at the checks of the original.
static_assert(std::is_nothrow_move_constructible_v<PendingCase>);

/// A slow target gains nothing from waiting less often, and would overrun its turn.
constexpr std::chrono::milliseconds longest_wait(20);

void revise(PendingCase& started) {
  for (const Evidence& evidence : started.trace.evidence) {
    Verdict verdict = judge(evidence);
    if (!verdict.failed()) continue;
    started.verdict = std::move(verdict);
    return;
  }
}

}  // namespace

PendingCase& PendingCases::launch(std::string_view text, PendingCase started,
                                  std::vector<PreparedCall> calls, Effort effort, bool alone) {
  if (alone) judge_all();
  if (cases_.empty()) first_launch_ = std::chrono::steady_clock::now();
  defers_ = !alone && limit > 1;
  journal_->record(text);
  started.verdict = defers_ ? evaluator_->start(started.c, std::move(calls))
                            : evaluator_->evaluate(started.c, effort, std::move(calls));
  started.trace = evaluator_->take_trace();
  if (!judged_.empty()) judged_.pop_back();
  return cases_.emplace_back(std::move(started));
}

void PendingCases::judge_if_due() {
  if (!defers_ || cases_.size() >= limit || cases_.back().verdict.failed() ||
      std::chrono::steady_clock::now() - first_launch_ > longest_wait) {
    judge_all();
  }
}

void PendingCases::judge_all() {
  const bool was_deferred = std::exchange(defers_, false);
  if (was_deferred) {
    if (const std::optional<Failure> fault = evaluator_->settle()) on_lost(*fault);
    std::ranges::for_each(cases_, revise);
  }
  for (const PendingCase& started : cases_) {
    if (!started.is_postponed || started.verdict.failed()) on_verdict(started);
    ++journal_->judged;
  }
  if (was_deferred && !cases_.back().trace.is_large()) cases_.swap(judged_);
  cases_.clear();
}

}  // namespace wavefuzz
