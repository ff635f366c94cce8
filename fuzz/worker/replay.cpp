// The requests that evaluate cases one by one. Each goes on after the verdicts of earlier workers.
#include <algorithm>

#include "fuzz/evaluate/other_arithmetic.hpp"
#include "fuzz/generate/generator.hpp"
#include "fuzz/shrink/endless.hpp"
#include "fuzz/shrink/search.hpp"
#include "fuzz/shrink/survey.hpp"
#include "fuzz/worker/job.hpp"
#include "fuzz/worker/variations.hpp"

namespace wavefuzz {
namespace {

Verdict evaluate_aloud(Job& job, const Case& c, Effort effort) {
  Evaluator& evaluator = job.evaluator();
  emit(event::Trying{});
  return evaluator.evaluate(c, effort);
}

/// Each case that `isolates` holds of is the last of its process.
Evaluate resumable(Job& job, const Searching& request,
                   const std::function<bool(const Case&, const Verdict&)>& isolates) {
  return [&job, &request, isolates, done = std::size_t{0}](const Case& c) mutable {
    if (done++ >= request.most_evaluations) return Verdict{};
    const std::optional<Verdict> earlier = job.earlier_verdict();
    Verdict verdict = earlier ? *earlier : evaluate_aloud(job, c, request.effort);
    const bool is_last = isolates(c, verdict);
    if (!earlier) job.report(verdict, is_last);
    return verdict;
  };
}

Evaluate resumable(Job& job, const Searching& request, bool isolates) {
  return resumable(job, request, [=](const Case&, const Verdict&) { return isolates; });
}

Evaluate first_part(const Searching& request, const Evaluate& evaluate) {
  return [&, done = std::size_t{0}](const Case& c) mutable {
    return done++ < request.most_at_first ? evaluate(c) : Verdict{};
  };
}

/// A failure that needs several calls may depend on what a user's target keeps in statics.
bool needs_fresh_processes(const Job& job, const Case& c) {
  return job.subject().is_users && c.calls.size() > 1;
}

/// A wrong formula may be only slightly wrong on the data that first showed it. Advice to accept
/// that as a lack of precision would hide the bug.
std::optional<std::pair<Case, Verdict>> as_mismatch(const Case& c, const Verdict& verdict,
                                                    const Evaluate& evaluate) {
  if (verdict.failure.kind != FailureKind::imprecise || !is_small(c)) return std::nullopt;
  std::vector<Case> others = with_hostile_data(c);
  others.insert(others.begin(), {c.seed, Recipe::ordinary, {{c.calls.back().params}}});
  for (const Case& other : others) {
    // Masks show bugs of their own, which have nothing to do with precision.
    if (other.recipe == Recipe::masks) continue;
    Verdict graver = evaluate(other);
    if (graver.failed() && graver.failure.kind == FailureKind::mismatch)
      return std::pair(other, std::move(graver));
  }
  return std::nullopt;
}

}  // namespace

Nothing answer(Job& job, const Replay& request) {
  job.evaluator().makes_third_runs = request.effort == Effort::replaying;
  for (const Json& stored : request.cases) {
    if (job.earlier_verdict()) continue;
    const Case c = case_from_json(stored, job.op());
    Verdict verdict = evaluate_aloud(job, c, request.effort);
    if (request.effort == Effort::replaying && job.subject().implements_bundled)
      note_other_arithmetic(job.evaluator(), c, {}, request.effort, verdict.failure);
    job.report(verdict, job.subject().is_users && !request.shares_process);
  }
  return {};
}

Minimization answer(Job& job, const Shrink& request) {
  const Case start = case_from_json(request.start, job.op());
  // A single call that fails in a fresh process needs no state, so where a process is dear, the
  // candidates share one.
  bool may_need_state = needs_fresh_processes(job, start);
  const Evaluate evaluate = resumable(job, request, [&](const Case& c, const Verdict& verdict) {
    if (c.calls.size() == 1 && verdict.failed() &&
        verdict.failure.kind == request.verdict.failure.kind)
      may_need_state = false;
    return may_need_state || (job.subject().is_users && !job.launcher().starts_slowly());
  });
  if (request.verdict.failure.kind == FailureKind::hang) job.evaluator().expect_hangs();

  std::vector<Cause> others = request.avoid;
  std::erase_if(others, [&](const Cause& other) { return other.may_trigger(start); });
  const auto outside_others = [&](Evaluate inner) -> Evaluate {
    return [&, inner = std::move(inner)](const Case& c) {
      const auto holds_it = [&](const Cause& other) { return other.may_trigger(c); };
      return std::ranges::any_of(others, holds_it) ? Verdict{} : inner(c);
    };
  };
  const Evaluate at_first = outside_others(first_part(request, evaluate)),
                 at_the_end = outside_others(std::cref(evaluate));
  const auto shrink_from = [&](const std::pair<Case, Verdict>& failing) {
    return shrink(failing.first, failing.second, at_first, Searching::usual_evaluations,
                  at_the_end);
  };
  auto graver = as_mismatch(start, request.verdict, std::cref(evaluate));
  Shrunk shrunk =
      shrink_from(graver && !request.has_mismatch ? *graver : std::pair(start, request.verdict));
  if (!graver && shrunk.sized.calls != start.calls) {
    graver = as_mismatch(shrunk.sized, shrunk.verdict, std::cref(evaluate));
    if (graver && !request.has_mismatch) shrunk = shrink_from(*graver);
  }
  if (graver && request.has_mismatch) {
    shrunk.verdict.failure.notes = {
        "other data makes this call a mismatch: mend that first, since the two may be one bug"};
  }

  // A verdict that is left over is that of a worker which died here.
  if (job.subject().implements_bundled && !job.has_earlier_verdicts()) {
    note_other_arithmetic(job.evaluator(), shrunk.minimized, {&start, 1}, request.effort,
                          shrunk.verdict.failure);
  }
  Minimization result{
      .minimized = to_json(shrunk.minimized),
      .failure = shrunk.verdict.failure,
      .evaluations = std::min(shrunk.evaluations, static_cast<int>(request.most_evaluations)),
      .cause = cause_of(shrunk)};
  if (shrunk.nearest_passing) result.nearest_passing = to_json(*shrunk.nearest_passing);
  if (shrunk.control) result.control = to_json(*shrunk.control);
  if (shrunk.sized != shrunk.minimized) result.sized = to_json(shrunk.sized);
  for (const Crossing& crossing : shrunk.crossings) result.crossings.push_back(crossing.text);
  return result;
}

SurveyAround::Result answer(Job& job, const SurveyAround& request) {
  const Case start = case_from_json(request.start, job.op());
  std::optional<Case> passing;
  if (!request.nearest_passing.is_null())
    passing = case_from_json(request.nearest_passing, job.op());
  const Evaluate evaluate = resumable(job, request, needs_fresh_processes(job, start));
  Survey found = survey(start, passing, request.cause.kind, job.target(), job.pace(),
                        first_part(request, evaluate));
  SurveyAround::Result result{
      .explanation = explain(start, request.cause, request.boundary, std::move(found.samples),
                             job.pace(), std::cref(evaluate), job.launcher().uses_framework()),
      .ceilings = found.ceilings};
  for (const Case& c : found.passed) result.passed.push_back(to_json(c));
  return result;
}

YesOrNo answer(Job& job, const LieApart& request) {
  const Case later = case_from_json(request.start, job.op());
  return {lie_apart(case_from_json(request.earlier, job.op()), later,
                    resumable(job, request, needs_fresh_processes(job, later)))};
}

YesOrNo answer(Job& job, const IsMerelySlow& request) {
  const Evaluate evaluate = resumable(job, request, false);
  const auto seconds_of = [&](const Case& c) {
    const Verdict verdict = evaluate(c);
    return verdict.failed() ? std::nullopt : std::optional(verdict.seconds);
  };
  const Case c = case_from_json(request.start, job.op());
  return {is_merely_slow(halvings(c, request.call), request.timeout, seconds_of)};
}

YesOrNo answer(Job& job, const UsesDevice&) {
  const Searching tries{.effort = Effort::fuzzing, .most_evaluations = 64};
  const Evaluate evaluate = resumable(job, tries, false);
  const Pace pace = job.pace().for_small_cases();
  const Generator generator(job.op(), job.target(), pace);
  Rng rng(1);
  for (std::size_t i = 0; i < tries.most_evaluations; ++i) {
    Case c = generator.fresh(rng);
    if (job.target().needs_integers) c.recipe = Recipe::integers;
    if (evaluate(c).ran_on_device) return {true};
  }
  return {false};
}

ListMutants::Result answer(Job& job, const ListMutants&) {
  constexpr int enough = 6, most_tries = 64;
  if (job.has_earlier_verdicts())
    throw input_error("{} fails as it is; see `wavefuzz run`", job.subject().name);
  const Pace pace = job.pace().for_small_cases();
  const Generator generator(job.op(), job.target(), pace);
  Rng rng(1);
  for (const Case& example : examples_of(job.op())) evaluate_aloud(job, example, Effort::fuzzing);
  for (int tries = 0, checked = 0; tries < most_tries && checked < enough; ++tries)
    checked += evaluate_aloud(job, generator.fresh(rng), Effort::fuzzing).checked();
  return {job.launcher().mutants()};
}

WriteCase::Result answer(Job& job, const WriteCase& request) {
  job.journal().enter(Journal::Stage::reference);
  const auto prepared = [&](const Json& c) { return prepare(case_from_json(c, job.op()), 0x1p48); };
  CaseToWrite c{&request, prepared(request.c)};
  while (request.failure.kind != FailureKind::none && c.calls.size() > request.failure.call + 1)
    c.calls.pop_back();
  try {
    if (!request.control.is_null()) c.control = prepared(request.control);
  } catch (const Error&) {
    c.control.clear();  // The operator has changed since that case was stored.
  }
  WriteCase::Result result{job.launcher().write_case(c)};
  for (const PreparedCall& call : c.calls) result.bytes = std::max(result.bytes, call.plan.bytes);
  return result;
}

Explain::Result answer(Job& job, const Explain& request) {
  return {find_cause(request.known, case_from_json(request.c, job.op()), request.failure)};
}

}  // namespace wavefuzz
