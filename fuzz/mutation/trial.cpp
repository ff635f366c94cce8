#include "fuzz/mutation/trial.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/base/random.hpp"
#include "fuzz/targets/user_module.hpp"
#include "fuzz/targets/worker.hpp"
#include "fuzz/triage/confirm.hpp"

namespace wavefuzz {
namespace {

/// What the workers of one trial have reported.
struct WorkerReports {
  Tested tested;
  bool ordered = false;
};

/// Returns the worker's last cases if the last of them failed, and otherwise none.
std::vector<Json> fuzz_until_failure(const Runner& runner, const BuiltTarget& target,
                                     double seconds, std::uint64_t seed, Trial& trial,
                                     WorkerReports& reports) {
  const Scratch scratch;
  const fs::path folder = fs::absolute(scratch.path());
  make_directories(folder / "kept");
  Worker worker(runner, target,
                Fuzz{.seconds = seconds,
                     .cases = unlimited_cases,
                     .seed = fuzzing_seed(mix(seed)),
                     .counts_cpu_time = true,
                     .corpus = folder / "empty",
                     .listing = folder / "listing",
                     .new_corpus = folder / "kept"});
  FuzzEnding ending;
  follow_fuzzing(worker, ending, [&](const Event& event) {
    if (const auto* news = std::get_if<event::News>(&event)) reports.tested += news->tested;
  });
  if (!ending.result && !ending.failure) throw machine_error("its worker was killed");
  if (ending.result) {
    trial.seconds += ending.result->seconds;
    reports.ordered = reports.ordered || ending.result->compared_rounding;
  }
  trial.counts += worker.journal().counts();
  return ending.failure ? remembered_cases(worker.journal(), worker.journal().recorded - 1)
                        : std::vector<Json>{};
}

/// Why no case could have shown a mutant, where that is plain.
std::string what_hides(const Mutant& mutant, const WorkerReports& reports) {
  if ((mutant.kind == "reorder" || mutant.kind == "rounding") && !reports.ordered)
    return "no float output is compared bit for bit on inexact sums, so last bits go unseen";
  double largest = 1;
  for (const auto& [measure, most] : reports.tested.largest) {
    if (measure.starts_with("elements of ")) largest = std::max(largest, most);
  }
  if (mutant.kind != "narrow" || largest > 0x1p31) return "";
  return fmt::format("no tensor had over 2^{} elements", std::ceil(std::log2(largest)));
}

Trial run_trial(const BuiltTarget& target, const Mutant& mutant, const TrialSettings& settings) {
  constexpr int most_workers = 20;
  const Scratch scratch;
  Runner runner = settings.runner;
  runner.mutant = build_mutant(target, mutant, fs::absolute(scratch.path() / "mutant.co"));

  Trial trial;
  WorkerReports reports;
  for (int i = 0; i < most_workers && trial.seconds < settings.seconds; ++i) {
    std::vector<Json> cases = fuzz_until_failure(runner, target, settings.seconds - trial.seconds,
                                                 settings.seed + i, trial, reports);
    trial.reached =
        reports.tested.edges.mutation_reached || target.code->language() == Language::python;
    if (cases.empty()) {
      if (i > 0) break;
      if (trial.counts.passes() == 0) throw machine_error("no case was checked");
      trial.fate = Fate::survived;
      trial.reason = what_hides(mutant, reports);
      return trial;
    }
    Finding finding;
    finding.minimization.minimized = cases.back();
    cases.pop_back();
    Runner strict = runner;
    std::optional<Confirmed> killer = confirm(strict, target, cases, finding);
    if (!killer && !strict.checking.all_checkers) {  // The failure may be from a third run.
      strict.checking.all_checkers = true;
      finding.attempts = 0;
      killer = confirm(strict, target, cases, finding);
    }
    if (!killer) throw machine_error("a failure did not repeat in a fresh process");
    if (killer->verdict.failure.message.starts_with("the target raised CompilationError"))
      throw machine_error("it does not compile");
    strict.mutant.clear();
    const Verdict original = replay_one(strict, target, killer->c, Effort::shrinking);
    if (original.failed()) throw OriginalFails{target.name, killer->c};
    if (original.status == Status::skipped) continue;  // That proves nothing, so fuzzing goes on.
    trial.fate = Fate::killed;
    trial.reached = true;
    trial.reason = killer->verdict.failure.kind.word();
    trial.killer = killer->c;
    return trial;
  }
  trial.reason = "it failed only cases that the unmutated target skips";
  return trial;
}

}  // namespace

Trial try_mutant(const BuiltTarget& target, const Mutant& mutant, const TrialSettings& settings) {
  try {
    Trial trial = run_trial(target, mutant, settings);
    if (trial.fate == Fate::survived && optimizes_to_original(target, mutant))
      trial.fate = Fate::equivalent;
    return trial;
  } catch (const Error& error) {
    return {.reason = error.what()};
  }
}

void check_original(const BuiltTarget& target, TrialSettings settings) {
  // It need not be long, since each case that kills a mutant is tried on the original too.
  constexpr double most_seconds = 2;
  settings.seconds = std::min(settings.seconds, most_seconds);
  try {
    const Trial trial = run_trial(target, {}, settings);
    if (trial.fate == Fate::killed)
      throw machine_error("it fails ({}) only once rebuilt", trial.reason);
  } catch (const Error& error) {
    throw Error(error.status, fmt::format("{}, unmutated: {}", target.name, error.what()));
  }
}

}  // namespace wavefuzz
