// What the thread of one runner does: turns, triage, and giving up on a target or a GPU.
#include <malloc.h>

#include <algorithm>
#include <charconv>
#include <gsl/util>
#include <thread>

#include "fuzz/base/random.hpp"
#include "fuzz/campaign/campaign.hpp"

namespace wavefuzz {
namespace {

constexpr int most_fatal_turns = 20, most_empty_turns = 5;
constexpr std::size_t most_given_in_a_turn = 4000;

struct GpuLost {};

void check_health(const Runner& runner) {
  if (!is_healthy(runner)) throw GpuLost{};
}

/// For each worker, beside its own. On the emulator, the workers themselves need the cores.
int spare_cores(Platform platform, std::size_t runners) {
  constexpr int most = 12;
  if (const char* const chosen = std::getenv("WAVEFUZZ_SPARE_CORES")) {
    const std::string_view text = chosen;
    int cores = -1;
    if (std::from_chars(text.begin(), text.end(), cores).ptr != text.end() || cores < 0)
      throw input_error("WAVEFUZZ_SPARE_CORES is \"{}\", and must be a whole number", text);
    return std::min(cores, usable_cores());
  }
  if (platform == Platform::emulator) return 0;
  return std::clamp(usable_cores() / static_cast<int>(runners) - 1, 1, most);
}

}  // namespace

void Campaign::work(Runners::Entry& entry) {
  const auto give_up = [&](const Error& error) {
    progress_.give_up(error);
    request_stop();
  };
  try {
    while (!stop_requested() && take_work(entry)) {
    }
  } catch (const Interrupted&) {
    return;  // Every step that it had finished is on disk.
  } catch (const GpuLost&) {
    const std::string text =
        fmt::format("gpu:{} fails its health check, and is retired", entry.runner.gpu);
    progress_.notice(text);
    entry.lost = true;
    if (runners_.all_lost()) give_up(machine_error("{}; none is left", text));
  } catch (const Error& error) {
    give_up(error);
  } catch (const std::exception& error) {
    give_up(machine_error("{}", error.what()));
  }
}

/// A runner stays while any other is at work, since that one may be lost and leave its work behind.
bool Campaign::take_work(Runners::Entry& entry) {
  std::unique_lock lock(mutex_);
  std::optional<TriageTask> task;
  std::optional<Turn> turn;
  if (!tasks_.empty()) {
    task = std::move(tasks_.front());
    tasks_.pop_front();
    task_waits_ = false;
  } else if (!fuzzing_ends_ && entry.borrowers == 0) {
    turn = schedule_.next(progress_.elapsed());
  }
  if (!task && !turn) {
    if (at_work_ == 0 && (fuzzing_ends_ || schedule_.is_over(progress_.elapsed()))) return false;
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return true;
  }
  ++at_work_;
  entry.fuzzing = turn.has_value();
  if (turn) turn->number = progress_.next_turn();
  const bool is_first = turn && !std::exchange(states_[turn->target].has_begun, true);
  if (is_first) schedule_.hold(turn->target, 1);
  lock.unlock();

  const auto done = gsl::finally([&] {
    entry.fuzzing = false;
    --at_work_;
  });
  if (turn) task = take_turn(entry, *turn, is_first);
  entry.fuzzing = false;
  if (task) do_task(entry.runner, std::move(*task));
  return true;
}

/// Other runners keep off the target meanwhile, so that it is compiled once.
void Campaign::warm(const Runner& runner, std::size_t index) {
  const BuiltTarget& target = targets_[index];
  const auto release = gsl::finally([&] { hold(target, -1); });
  if (target.user_file.empty()) return;
  Warm::Result warmed = ask(runner, caches_.cached(target), Warm{});
  // Otherwise all runners would start at once in the empty directories that replace those.
  if (caches_.is_spoilt(target)) warmed = ask(runner, caches_.cached(target), Warm{});
  if (warmed.skips_huge_cases) {
    progress_.warn(
        target.name,
        fmt::format("{} has no independent or sliced size, so its huge cases are skipped",
                    target.operator_name));
  }
  if (warmed.ignores_inputs) {
    progress_.warn(
        target.name,
        fmt::format("the output of {} ignores its inputs, so a pass says little", target.name));
  }
}

FuzzingTurn Campaign::prepare_turn(const Runners::Entry& entry, const Turn& turn, bool is_first) {
  const BuiltTarget& target = targets_[turn.target];
  const Proof proof = progress_.proof_of(target.name);
  Fuzz request{
      .seconds = turn.seconds,
      .cases = turn.cases,
      .least_passes = proof.least_passes - std::min(proof.least_passes, proof.counts.passes()),
      .seed = fuzzing_seed(mix(hash_text(settings_.node, settings_.seed), turn.number)),
      .is_first = is_first};
  if (settings_.records) {
    const fs::path folder = store_.record_folder(target.name);
    make_directories(folder);
    request.record = folder / fmt::format("{}-{:06}.jsonl", settings_.node, turn.number);
  }
  findings_.refresh();
  std::vector<Finding> known = findings_.open_of(target.name);
  std::erase_if(known, [&](const Finding& finding) {
    // Neither what one GPU alone gets wrong, nor a rare failure that is excused, may hide a bug
    // that looks alike.
    const bool is_another_gpus =
        !finding.only_on.empty() && finding.only_on != triage_.gpu_name(entry.runner.gpu);
    return finding.stage == Finding::Stage::found || is_another_gpus ||
           (finding.known && finding.flaky());
  });

  const std::scoped_lock lock(mutex_);
  request.spare_cores = spare_cores(entry.runner.platform, runners_.entries.size());
  if (entry.runner.platform != Platform::emulator && !states_[turn.target].runs_one_at_a_time)
    request.in_flight = Journal::most_in_flight;
  std::deque<GivenCase>& waiting = settings_.given[target.name];
  const auto end = waiting.begin() + std::min(waiting.size(), most_given_in_a_turn);
  std::vector<GivenCase> given(std::move_iterator(waiting.begin()), std::move_iterator(end));
  waiting.erase(waiting.begin(), end);
  if (!waiting.empty()) {
    request.seconds = 0;  // It ends with its given cases, since more are waiting.
    schedule_.owe_turn(turn.target);
  }
  const auto must_end = [this, &entry](bool runs_given) {
    return fuzzing_ends_ || entry.borrowers > 0 || task_waits_.exchange(false) ||
           (runs_given && progress_.elapsed() > settings_.given_seconds);
  };
  return {{&store_, &findings_, &progress_, screen_, must_end,
           std::bind_front(&Campaign::set_aside, this)},
          entry.runner,
          caches_.cached(target),
          std::move(request),
          known,
          std::move(given)};
}

std::optional<TriageTask> Campaign::take_turn(const Runners::Entry& entry, const Turn& turn,
                                              bool is_first) {
  const BuiltTarget& target = targets_[turn.target];
  bool hung = false, has_run = false;
  try {
    const auto unless_run = gsl::finally([&] {
      if (!has_run) end_turn(turn, {}, {});
    });
    if (is_first) warm(entry.runner, turn.target);
    FuzzingTurn fuzzing = prepare_turn(entry, turn, is_first);
    const auto afterwards =
        gsl::finally([&] { end_turn(turn, fuzzing.result(), fuzzing.given_left()); });
    has_run = true;
    const std::optional<NewFailure> failure = fuzzing.run();
    hung = fuzzing.result().hung;
    if (auto task = failure ? admit(entry.runner, target, *failure) : std::nullopt) return task;
  } catch (const Error& error) {
    check_health(entry.runner);
    retire(target, error);
  } catch (const StuckCall& stuck) {
    store_stuck(target, stuck);
  } catch (const Interrupted&) {
    return std::nullopt;  // Either the run is stopping, or only this turn was cut short.
  }
  if (hung) check_health(entry.runner);
  return std::nullopt;
}

void Campaign::end_turn(const Turn& turn, TurnResult result,
                        std::span<const GivenCase> given_left) {
  const BuiltTarget& target = targets_[turn.target];
  const Proof proof = progress_.proof_of(target.name);
  std::unique_lock lock(mutex_);
  schedule_.finish(turn, result);
  std::deque<GivenCase>& waiting = settings_.given[target.name];
  waiting.insert(waiting.begin(), given_left.begin(), given_left.end());
  if (!waiting.empty() && progress_.elapsed() > settings_.given_seconds) {
    waiting.clear();
    progress_.warn(target.name,
                   target.name + ": --time ran out before all the given cases had run");
  }
  if (!waiting.empty()) schedule_.owe_turn(turn.target);

  TargetState& state = states_[turn.target];
  state.runs_one_at_a_time |= result.is_untraced;
  state.fatal_turns += result.fatal;
  const bool is_empty = result.cases == 0 && result.seconds >= turn.seconds && waiting.empty();
  state.empty_turns = is_empty ? state.empty_turns + 1 : 0;
  // The outcome will say why, so no more need be said here.
  if (result.is_hopeless && proof.thoroughness.on_device == 0 && waiting.empty())
    schedule_.retire(turn.target);
  const char* const why = state.fatal_turns >= most_fatal_turns
                              ? "its known faults cannot be avoided"
                          : state.empty_turns >= most_empty_turns ? "every case is being skipped"
                                                                  : nullptr;
  lock.unlock();
  if (why != nullptr) retire(target, machine_error("{}", why));
}

void Campaign::store_stuck(const BuiltTarget& target, const StuckCall& stuck) {
  for (const Json& c : stuck.cases) {
    screen_->say(printable(fmt::format("{}: {} had been running for {} when the run was stopped\n",
                                       target.name, describe_call(c["calls"].back()),
                                       duration_text(stuck.seconds))));
    const Command next{
        {"wavefuzz", "replay", store_.save_unfinished(target.name, c), "--target", target.name}};
    screen_->say(labelled("next", next.text()));
  }
}

/// The target is held until the task is done.
std::optional<TriageTask> Campaign::admit(const Runner& runner, const BuiltTarget& target,
                                          const NewFailure& failure) {
  if (fuzzing_ends_) return std::nullopt;
  std::optional<TriageTask> task = triage_.admit(runner, target, failure, progress_.elapsed());
  if (!task) return std::nullopt;
  hold(target, 1);
  if (settings_.stop_on_finding && !triage_.has_known(target.name) &&
      task->finding.kind != FailureKind::imprecise)
    fuzzing_ends_ = true;
  return task;
}

/// If this runner's GPU is lost, another runner does the task.
void Campaign::do_task(const Runner& runner, TriageTask task) {
  const double began = progress_.elapsed();
  const BuiltTarget& target = *task.target;
  std::optional<TriageTask> next;
  try {
    try {
      if (task.kind == TriageTask::Kind::fresh) check_health(runner);
      const Triage::Result result = triage_.work(runner, task);
      if (result.regression) next = admit(runner, target, *result.regression);
      // An imprecise kernel may be wrong as well, which matters more.
      if (settings_.stop_on_finding && result.reported != FailureKind::none &&
          result.reported != FailureKind::imprecise)
        fuzzing_ends_ = true;
    } catch (const Error& error) {
      check_health(runner);
      retire(target, error);
    }
  } catch (const GpuLost&) {
    if (task.kind != TriageTask::Kind::listed)
      task.finding = findings_.find(task.finding.id()).value_or(task.finding);
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    task_waits_ = true;
    throw;
  }
  malloc_trim(0);  // Minimizing holds thousands of verdicts, and the heap would stay that large.
  hold(target, -1);
  const std::scoped_lock lock(mutex_);
  triage_seconds_ += progress_.elapsed() - began;
  if (next) tasks_.push_back(std::move(*next));
}

void Campaign::hold(const BuiltTarget& target, int change) {
  const std::scoped_lock lock(mutex_);
  schedule_.hold(index_of(target), change);
}

void Campaign::retire(const BuiltTarget& target, const Error& why) {
  progress_.stop_target(target.name, why);
  const std::scoped_lock lock(mutex_);
  schedule_.retire(index_of(target));
}

}  // namespace wavefuzz
