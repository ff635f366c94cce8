#include "fuzz/campaign/trial.hpp"

#include "fuzz/campaign/confirm.hpp"
#include "fuzz/campaign/schedule.hpp"
#include "fuzz/campaign/user_module.hpp"
#include "fuzz/campaign/worker.hpp"
#include "fuzz/core/random.hpp"

namespace wavefuzz {
namespace {

/// Returns the worker's last cases if the last of them failed, and otherwise none.
std::vector<Json> fuzz_until_failure(const Seat& seat, const BuiltTarget& target,
                                     const TrialSettings& settings, Trial& trial) {
  const Scratch scratch;
  const fs::path folder = fs::absolute(scratch.path());
  make_directories(folder / "kept");
  Json request = target.request("fuzz");
  request.update({{"seconds", settings.seconds},
                  {"cpu_time", true},
                  {"cases", unlimited_cases},
                  {"seed", mix(settings.seed) % 0x7fffffff + 1},
                  {"corpus", (folder / "empty").string()},
                  {"listing", (folder / "listing").string()},
                  {"new_corpus", (folder / "kept").string()},
                  {"given", Json::array()},
                  {"known", Json::array()}});

  Worker worker(seat, request);
  bool failed = false, ended = false;
  while (const std::optional<Json> event = worker.next()) {
    const Json& name = (*event)["event"];
    failed = failed || name == "failure";
    ended = ended || name == "result";
    if (name == "result") trial.seconds = (*event)["seconds"];
    if (name == "tested") trial.reached |= event->get<Tested>().edges.mutation_reached;
  }
  if (!ended && !failed) {
    failed = worker.post_mortem().has_value();
    if (!failed) throw machine_error("its worker was killed");
  }
  const Journal& journal = worker.journal();
  trial.counts = journal.counts();
  return failed ? remembered_cases(journal) : std::vector<Json>{};
}

Trial run_trial(const BuiltTarget& target, const Mutant& mutant, const TrialSettings& settings) {
  const Scratch scratch;
  Seat seat = settings.seat;
  seat.mutant = fs::absolute(scratch.path() / "mutant.co");
  build_mutant(target, mutant, seat.mutant);

  Trial trial;
  std::vector<Json> cases = fuzz_until_failure(seat, target, settings, trial);
  if (cases.empty()) {
    if (trial.counts.passed + trial.counts.partial == 0) throw machine_error("no case was checked");
    trial.fate = Fate::survived;
    return trial;
  }

  Finding finding;
  finding.minimization.minimized = cases.back();
  cases.pop_back();
  const std::optional<Confirmed> killer = confirm(seat, target, cases, finding);
  if (!killer) throw machine_error("a failure did not repeat in a fresh process");
  const Verdict original = replay_one(settings.seat, target, killer->c, Effort::shrinking);
  if (original.failed()) throw OriginalFails{target.name, killer->c};
  if (original.status == Status::skipped)
    throw machine_error("it failed a case that the unmutated target skips");
  trial.fate = Fate::killed;
  trial.reached = true;
  trial.reason = killer->verdict.failure.kind;
  trial.killer = killer->c;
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
