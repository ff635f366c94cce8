#include "fuzz/triage/triage.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "fuzz/base/random.hpp"
#include "fuzz/repro/issue.hpp"
#include "fuzz/repro/repro.hpp"
#include "fuzz/targets/worker.hpp"
#include "fuzz/triage/confirm.hpp"

namespace wavefuzz {
namespace {

using Stage = Finding::Stage;

constexpr double most_surveying_seconds = 8;

/// Python's steps may each compile a kernel, so its last and finest ones are not worth their time.
double most_minimizing_seconds(const BuiltTarget& target) {
  return target.code->language() == Language::python ? 40 : 100;
}

/// Records the cases around a minimized finding that pass, and where its bug ends.
void survey_around(const Runner& runner, const BuiltTarget& target, Finding& finding) {
  Minimization& m = finding.minimization;
  const SurveyAround request{{m.representative(), Effort::fuzzing},
                             m.nearest_passing,
                             m.cause,
                             m.crossings.empty() ? "" : m.crossings.front()};
  const SurveyAround::Result found = search(runner, target, request, most_surveying_seconds);
  m.cause.ceilings = found.ceilings;
  m.cause.condition = found.explanation.condition;
  m.cause.needs_non_finite = found.explanation.needs_non_finite;
  m.condition = found.explanation.text;
  // The emulator may have seen what the search had no time to learn.
  if (m.condition.empty() && finding.diagnosis.kind.word() == "address-wrap")
    m.condition = "an offset does not fit in 32 bits";
  m.precondition = found.explanation.precondition;
  m.relevant = found.explanation.relevant;
  m.distance = found.explanation.distance;
  save_passing_cases(finding, found.passed);
}

std::string sizes_mark(const Json& c) {
  return fmt::format(" {:08x}", hash_text(dump(c["calls"])) >> 32);
}

}  // namespace

Json environment_of(const Runner& runner, const Device& device, const BuiltTarget& target) {
  Json environment{{"device", device.description},
                   {"build", target.code->build_id()},
                   {"version", WAVEFUZZ_VERSION}};
  if (runner.gpu >= 0)
    environment.update(
        {{"gpu", runner.gpu}, {"driver", device.facts.driver}, {"runtime", device.facts.runtime}});
  environment.update(target.code->toolchain(runner.platform));
  environment["all_checkers"] = runner.checking.all_checkers;
  environment["guard_pages"] = runner.checking.guard_pages;
  return environment;
}

std::optional<TriageTask> Triage::admit(const Runner& runner, const BuiltTarget& target,
                                        const NewFailure& caught, double found_after) {
  const Failure& failure = caught.verdict.failure;
  Finding finding{.target = target.name,
                  .kind = failure.kind,
                  .node = around_.node,
                  .found_at = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
                  .found_after = found_after,
                  .environment = environment_of(runner, *around_.device, target),
                  .failure = failure,
                  .minimization = {.minimized = caught.c, .failure = failure},
                  .apart = caught.passed_before ? sizes_mark(caught.c) : "",
                  .passed_before = caught.passed_before};
  finding.draft = target.code->draft();
  finding.minimization.cause = {failure.kind, failure.tensor, failure.location};
  const std::vector<Finding> open = around_.findings->open_of(target.name);
  if (caught.passed_before && std::ranges::count(open, finding.apart, &Finding::apart) > 0)
    return std::nullopt;
  try {
    if (!around_.findings->add(finding)) return std::nullopt;
  } catch (const std::exception& error) {
    say(fmt::format("{}: {}\n{}This case could not be stored:\n{}", target.name, failure.kind,
                    describe(failure, caught.c), case_text(caught.c)));
    throw machine_error("{}", error.what());
  }
  say(fmt::format("{}: {} after {}; minimizing\n", target.name, failure.kind,
                  duration_text(found_after)));
  return TriageTask{TriageTask::Kind::fresh, &target, finding, caught.earlier};
}

Triage::Result Triage::work(Runner runner, TriageTask task) {
  const Finding& finding = task.finding;
  // Its cases are written for its own operator, and a later release may infer another.
  BuiltTarget target = *task.target;
  if (auto own = finding.draft.empty() ? nullptr : target.code->with_draft(finding.draft))
    target.code = std::move(own);
  task.target = &target;
  if (needs_all_checkers(finding.kind))
    runner.checking = finding.with_own_checkers(runner.checking);
  if (task.kind == TriageTask::Kind::fresh) return {.reported = finish(runner, task)};
  if (task.kind == TriageTask::Kind::listed) return {find_regression(runner, task)};

  if (mark_if_fixed(runner, *task.target, finding)) return {};
  Result result;
  if (finding.stage != Stage::found) mark_if_listed(runner, *task.target, finding);
  if (is_marked_known(finding)) result.regression = find_regression(runner, task);
  if (finding.node == around_.node && finding.stage != Stage::complete)
    result.reported = finish(runner, task);
  return result;
}

/// Returns its kind, which minimizing may change, if it is a finding of its own and not known.
FailureKind Triage::finish(const Runner& runner, const TriageTask& task) {
  Finding finding = task.finding;
  if (finding.stage == Stage::found) {
    if (!minimize(runner, task, finding)) return {};
    finding.stage = Stage::minimized;
    around_.findings->update(finding);
    mark_if_listed(runner, *task.target, finding);
  }
  try {
    const BuiltTarget target = cached(*task.target);
    finding.reproducer =
        write_reproducer({&runner, around_.device->description, &target, finding.minimization,
                          failing(finding.minimization.failure)},
                         finding.folder);
    write_issue(finding, finding.folder / reproducer_name(*task.target));
  } catch (const Error& error) {
    finding.reproducer = {false, error.what()};
  }
  finding.stage = Stage::complete;
  finding = around_.findings->update(finding);
  if (!finding.known) around_.findings->rename_for_kind(finding);
  say("\n" + describe(finding) + "\n");
  return finding.known ? FailureKind{} : finding.kind;
}

/// Returns false if it turns out to be another finding again.
bool Triage::minimize(const Runner& runner, const TriageTask& task, Finding& finding) {
  const BuiltTarget& target = *task.target;
  const Json original = finding.minimization.minimized;
  std::set<std::string> others;
  if (const auto confirmed = confirm(runner, target, task.earlier, finding)) {
    Shrink request{{confirmed->c},
                   confirmed->verdict,
                   regions_to_avoid(finding),
                   std::ranges::count(others_of(finding), FailureKind(FailureKind::mismatch),
                                      &Finding::kind) > 0};
    // It is the smallest case that passed before. A smaller one may be the known bug.
    if (finding.passed_before) request.most_evaluations = 0;
    finding.minimization = search(runner, cached(target), request, most_minimizing_seconds(target));
    finding.kind = finding.minimization.failure.kind;
    if (merge_duplicate(runner, target, finding, original, others)) return false;
    examine(runner, cached(target), finding);
    if (!finding.flaky() && finding.kind != FailureKind::hang &&
        around_.runners->another_passes(runner, cached(target), finding.minimization.minimized)) {
      finding.only_on = gpu_name(runner.gpu);
    }
    if (!finding.flaky() && finding.only_on.empty()) survey_around(runner, cached(target), finding);
  } else if (const int gpu = finding.environment.value("gpu", runner.gpu); gpu != runner.gpu) {
    finding.only_on = gpu_name(gpu);  // As when that GPU was retired before it could confirm.
  }
  return !merge_duplicate(runner, target, finding, original, others);
}

/// The open and the known findings of the same target.
std::vector<Finding> Triage::others_of(const Finding& finding) const {
  std::vector<Finding> others = around_.findings->open_of(finding.target);
  std::ranges::copy_if(known_, std::back_inserter(others),
                       [&](const Finding& other) { return other.target == finding.target; });
  return others;
}

/// A bug that is known to end must not draw in the minimizing of one beyond it.
std::vector<Cause> Triage::regions_to_avoid(const Finding& finding) const {
  std::vector<Cause> causes;
  for (const Finding& other : others_of(finding)) {
    const Cause& cause = other.minimization.cause;
    if (other.kind == finding.kind && (!cause.ceilings.empty() || cause.condition.is_telling()))
      causes.push_back(cause);
  }
  return causes;
}

/// `others` keeps the findings that it is certain to differ from, so that none is tried twice.
bool Triage::merge_duplicate(const Runner& runner, const BuiltTarget& target, Finding& finding,
                             const Json& original, std::set<std::string>& others) {
  if (finding.passed_before) return false;
  finding.apart.clear();
  for (const Finding& other : around_.findings->open_of(finding.target)) {
    if (other.stage == Stage::found || other.likeness() != finding.likeness()) continue;
    if (!others.contains(other.id()) && are_one_bug(runner, cached(target), other, finding)) {
      around_.findings->merge(other.id(), finding, original);
      say(fmt::format("{}: that was {} again\n", finding.target, other.id()));
      return true;
    }
    if (!other.flaky()) others.insert(other.id());
    finding.apart = sizes_mark(finding.minimization.minimized);
  }
  return false;
}

}  // namespace wavefuzz
