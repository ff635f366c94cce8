// What the thread of one seat does: turns, triage, and giving up on a target or a GPU.
#include <malloc.h>

#include <thread>

#include "fuzz/campaign/campaign.hpp"
#include "fuzz/campaign/finally.hpp"
#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

constexpr int most_fatal_turns = 20, most_empty_turns = 5;

struct SeatLost {};

void check_health(const Seat& seat) {
  if (!is_healthy(seat)) throw SeatLost{};
}

}  // namespace

void Campaign::occupy(Seats::Place& place) {
  const auto give_up = [&](const Error& error) {
    const std::scoped_lock lock(mutex_);
    errors_.push_back(error);
    request_stop();
  };
  try {
    while (!stop_requested() && take_work(place)) {
    }
  } catch (const Interrupted&) {
    return;  // Every step that it had finished is on disk.
  } catch (const SeatLost&) {
    const std::string text =
        fmt::format("gpu:{} fails its health check, and is retired", place.seat.gpu);
    notice(text);
    place.lost = true;
    if (seats_.all_lost()) give_up(machine_error("{}; none is left", text));
  } catch (const Error& error) {
    give_up(error);
  } catch (const std::exception& error) {
    give_up(machine_error("{}", error.what()));
  }
}

/// A seat stays while any other is at work, since that one may be lost and leave its work behind.
bool Campaign::take_work(Seats::Place& place) {
  std::unique_lock lock(mutex_);
  std::optional<Chore> chore;
  std::optional<Turn> turn;
  if (!chores_.empty()) {
    chore = std::move(chores_.front());
    chores_.pop_front();
    chore_waits_ = false;
  } else if (!fuzzing_ends_ && place.borrowers == 0) {
    turn = schedule_->next(elapsed());
  }
  if (!chore && !turn) {
    if (at_work_ == 0 && (fuzzing_ends_ || schedule_->is_over(elapsed()))) return false;
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return true;
  }
  ++at_work_;
  place.fuzzing = turn.has_value();
  if (turn) turn->number = progress_.turns++;
  const bool is_first = turn && !std::exchange(tallies_[turn->target].warmed, true);
  if (is_first) schedule_->hold(turn->target, 1);
  lock.unlock();
  const Finally done([&] {
    place.fuzzing = false;
    --at_work_;
  });
  if (turn) chore = take_turn(place, *turn, is_first);
  place.fuzzing = false;
  if (chore) do_chore(place.seat, *chore);
  return true;
}

/// Other seats keep off the target meanwhile, so that it is compiled once.
void Campaign::warm(const Seat& seat, std::size_t index) {
  const Finally release([&] {
    const std::scoped_lock lock(mutex_);
    schedule_->hold(index, -1);
  });
  const BuiltTarget& target = targets_[index];
  if (target.user_file.empty()) return;
  const Json warmed = ask(seat, caches_.cached(target).request("warm"));
  if (warmed["skips_huge_cases"]) {
    notice(fmt::format("{} has no independent or sliced size, so its huge cases are skipped",
                       target.operator_name));
  }
  if (warmed["ignores_inputs"]) {
    notice(fmt::format("warning: the output of {} ignores its inputs, so a pass says little",
                       target.name));
  }
}

std::optional<Campaign::Chore> Campaign::take_turn(const Seats::Place& place, const Turn& turn,
                                                   bool is_first) {
  const Seat& seat = place.seat;
  TurnResult result;
  std::optional<Catch> caught;
  std::optional<Error> error;
  try {
    if (is_first) warm(seat, turn.target);
    caught = fuzz(place, turn, result);
  } catch (const Error& thrown) {
    error = thrown;
  } catch (const Interrupted&) {
    if (stop_requested()) throw;  // Otherwise only this turn was cut short.
  }
  std::unique_lock lock(mutex_);
  schedule_->finish(turn, result);
  Tally& tally = tallies_[turn.target];
  tally.fatal_turns += result.fatal;
  tally.empty_turns =
      result.cases == 0 && result.seconds >= turn.seconds ? tally.empty_turns + 1 : 0;
  if (tally.fatal_turns == most_fatal_turns)
    retire(turn.target, "its known faults cannot be avoided");
  if (tally.empty_turns == most_empty_turns) retire(turn.target, "every case is being skipped");
  lock.unlock();
  try {
    std::optional<Chore> chore = caught ? admit(seat, turn.target, *caught) : std::nullopt;
    if (chore) return chore;
  } catch (const Error& thrown) {
    error = thrown;
  }
  if (error || result.hung) check_health(seat);
  if (error) blame(turn.target, *error);
  return std::nullopt;
}

/// If this seat's GPU is lost, another seat does the chore.
void Campaign::do_chore(const Seat& seat, const Chore& chore) {
  const double began = elapsed();
  try {
    try {
      if (chore.is_new) check_health(seat);
      if (chore.is_new || still_stands(seat, chore)) triage(seat, chore);
    } catch (const Error& error) {
      check_health(seat);
      blame(chore.target, error);
    }
  } catch (const SeatLost&) {
    const std::scoped_lock lock(mutex_);
    if (const auto held = findings_.find(chore.finding.id()); held != findings_.end()) {
      chores_.push_back(chore);
      chores_.back().finding = held->second;
      chore_waits_ = true;
    }
    throw;
  }
  malloc_trim(0);  // Minimizing holds thousands of verdicts, and the heap would stay that large.
  const std::scoped_lock lock(mutex_);
  schedule_->hold(chore.target, -1);
  chore_seconds_ += elapsed() - began;
}

void Campaign::blame(std::size_t target, const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (progress_.targets[targets_[target].name].problem.empty()) errors_.push_back(error);
  retire(target, error.what());
}

void Campaign::retire(std::size_t target, const std::string& why) {
  const std::scoped_lock lock(mutex_);
  schedule_->retire(target);
  std::string& problem = progress_.targets[targets_[target].name].problem;
  if (problem.empty())
    screen_->say(
        printable(fmt::format("{} is no longer fuzzed: {}\n", targets_[target].name, why)));
  problem = why;
}

}  // namespace wavefuzz
