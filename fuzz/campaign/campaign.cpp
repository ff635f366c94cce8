#include "fuzz/campaign/campaign.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

using namespace std::chrono_literals;

constexpr int most_fatal_turns = 20, most_empty_turns = 5;

/// A courtesy for two runs on one machine. Nodes are kept apart by their names, not by locks.
Descriptor claim(const Store& store, const std::string& node) {
  const fs::path file = store.root() / "progress" / ("." + node + ".lock");
  Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  // The children of a run that was just killed may hold it for a moment more.
  for (int waited = 0; flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       ++waited) {
    if (waited == 100) {
      throw input_error("another run is using {}; give this one another --out, or a --node name",
                        store.root().string());
    }
    std::this_thread::sleep_for(10ms);
  }
  return lock;
}

bool is_healthy(const Seat& seat) {
  try {
    if (seat.platform != Platform::emulator) ask(seat, {{"job", "health"}});
    return true;
  } catch (const Error&) {
    return false;
  }
}

struct SeatLost {};

}  // namespace

Campaign::Campaign(CampaignSettings settings, Device device, std::vector<Seat> seats,
                   std::vector<BuiltTarget> targets, Screen& screen)
    : settings_(std::move(settings)),
      device_(std::move(device)),
      seats_(std::move(seats)),
      targets_(std::move(targets)),
      screen_(&screen),
      store_(settings_.out, true,
             [this](const fs::path& path, const std::string& why) { set_aside(path, why); }),
      node_lock_(claim(store_, settings_.node)),
      progress_(store_.progress(settings_.node)),
      tallies_(targets_.size()) {
  fs::remove_all(store_.work_folder(settings_.node));
  make_directories(store_.work_folder(settings_.node));
  progress_.device = device_.description;
  seconds_before_ = progress_.seconds;

  std::vector<std::uint64_t> cases(targets_.size(), unlimited_cases);
  const auto share_out = [&] {
    for (std::size_t i = 0; i < cases.size() && settings_.cases != unlimited_cases; ++i) {
      const std::uint64_t share = std::max<std::uint64_t>((settings_.cases + i) / cases.size(), 1);
      cases[i] = share - std::min(share, progress_.unfinished_cases[targets_[i].name]);
    }
  };
  share_out();
  // A shorter command than the one that was cut short is a new run.
  if (progress_.unfinished_seconds >= settings_.seconds || std::ranges::max(cases) == 0) {
    progress_.unfinished_seconds = 0;
    progress_.unfinished_cases.clear();
    share_out();
  }
  resumed_seconds_ = progress_.unfinished_seconds;
  if (resumed_seconds_ > 0)
    screen_->say(fmt::format("resuming after {}\n", duration_text(resumed_seconds_)));
  schedule_.emplace(cases, seats_.size(), settings_.seconds - resumed_seconds_);
  for (const BuiltTarget& target : targets_) progress_.targets[target.name].problem.clear();
  load_findings();
  for (const auto& [id, finding] : findings_) inherited_.push_back(finding);
  // Fuzzing waits until it is known which of them still stand.
  for (std::size_t i = 0; i < targets_.size(); ++i) schedule_->hold(i, 1);
}

CampaignResult Campaign::run() {
  start_ = seconds_now();
  save_progress(true);
  std::vector<std::future<void>> threads;
  threads.reserve(seats_.size());
  for (const Seat& seat : seats_)
    threads.push_back(std::async(std::launch::async, [&] { occupy(seat); }));

  const auto save = [&](bool running) {
    try {
      save_progress(running);
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      if (errors_.empty()) errors_.push_back(error);
      request_stop();
    }
  };
  double saved = 0;
  for (std::future<void>& thread : threads) {
    while (thread.wait_for(250ms) != std::future_status::ready) {
      if (elapsed() > saved + 2 && !stop_requested()) {
        saved = elapsed();
        save(true);
      }
      const std::scoped_lock lock(mutex_);
      std::vector<Screen::Row> rows;
      for (std::size_t i = 0; i < targets_.size(); ++i) {
        const TargetProgress& p = progress_.targets[targets_[i].name];
        const auto is_its = [&](const auto& entry) {
          return entry.second.target == targets_[i].name && is_open(entry.second);
        };
        rows.push_back({targets_[i].user_file.empty() ? targets_[i].name : targets_[i].symbol,
                        p.counts.cases(), p.seconds, p.features,
                        seconds_before_ + elapsed() - (p.history.empty() ? 0 : p.history.back()[0]),
                        std::ranges::count_if(findings_, is_its)});
      }
      screen_->show(rows, elapsed(), settings_.seconds - resumed_seconds_ - elapsed());
    }
  }
  save(false);
  screen_->clear();
  std::error_code ignored;
  fs::remove_all(store_.work_folder(settings_.node), ignored);

  CampaignResult result{{}, elapsed(), {}, errors_};
  for (std::size_t i = 0; i < targets_.size(); ++i)
    result.counts[targets_[i].name] = tallies_[i].counts;
  for (auto& [id, finding] : findings_) {
    finding.hits = 1 + progress_.hits[id];
    if (result.counts.contains(finding.target) && is_open(finding))
      result.findings.push_back(finding);
  }
  return result;
}

void Campaign::occupy(const Seat& seat) {
  const auto give_up = [&](const Error& error) {
    const std::scoped_lock lock(mutex_);
    errors_.push_back(error);
    request_stop();
  };
  try {
    if (&seat == &seats_.front()) resume_triage(seat);
    while (!fuzzing_ends_ && !stop_requested()) {
      std::unique_lock lock(mutex_);
      if (schedule_->is_over(elapsed())) return;
      const std::optional<Turn> turn = schedule_->next(elapsed());
      lock.unlock();
      turn ? take_turn(seat, *turn) : std::this_thread::sleep_for(20ms);
    }
  } catch (const Interrupted&) {
    return;  // Every step that it had finished is on disk.
  } catch (const SeatLost&) {
    const std::string text = fmt::format("gpu:{} fails its health check, and is retired", seat.gpu);
    notice(text);
    if (++lost_seats_ == seats_.size()) give_up(machine_error("{}; none is left", text));
  } catch (const Error& error) {
    give_up(error);
  } catch (const std::exception& error) {
    give_up(machine_error("{}", error.what()));
  }
}

void Campaign::take_turn(const Seat& seat, const Turn& turn) {
  TurnResult result;
  std::optional<Catch> caught;
  std::optional<Error> error;
  try {
    caught = fuzz(seat, turn, result);
  } catch (const Error& thrown) {
    error = thrown;
  }
  {
    const std::scoped_lock lock(mutex_);
    schedule_->finish(turn, result);
    Tally& tally = tallies_[turn.target];
    tally.fatal_turns += result.fatal;
    tally.empty_turns =
        result.cases == 0 && result.seconds >= turn.seconds ? tally.empty_turns + 1 : 0;
    if (tally.fatal_turns == most_fatal_turns)
      retire(turn.target, "its known faults cannot be avoided");
    if (tally.empty_turns == most_empty_turns) retire(turn.target, "every case is being skipped");
  }
  const bool suspect = error || (caught && caught->verdict.failure.kind == "hang");
  if (caught) {
    try {
      admit(seat, turn.target, *caught);
    } catch (const Error& thrown) {
      error = thrown;
    }
    malloc_trim(0);  // Minimizing holds thousands of verdicts, and the heap would stay that large.
  }
  if ((suspect || error) && !is_healthy(seat)) throw SeatLost{};
  if (!error) return;
  const std::scoped_lock lock(mutex_);
  if (progress_.targets[targets_[turn.target].name].problem.empty()) errors_.push_back(*error);
  retire(turn.target, error->what());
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

void Campaign::set_aside(const fs::path& path, const std::string& why) const {
  const fs::path place = move_to_damaged(settings_.out, path);
  screen_->say(printable(fmt::format("{}\n  set aside as {}\n", why, place.string())));
}

void Campaign::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(progress_.notices, text) == 0) progress_.notices.push_back(text);
  screen_->say(printable(text) + '\n');
}

void Campaign::save_progress(bool running) {
  std::unique_lock lock(mutex_);
  Progress snapshot = progress_;
  const bool unfinished = running || stop_requested();
  snapshot.running = running;
  snapshot.updated = std::time(nullptr);
  snapshot.seconds = seconds_before_ + elapsed();
  snapshot.unfinished_seconds = unfinished ? resumed_seconds_ + elapsed() : 0;
  for (std::size_t i = 0; i < targets_.size(); ++i)
    snapshot.unfinished_cases[targets_[i].name] += tallies_[i].counts.cases();
  if (!unfinished) snapshot.unfinished_cases.clear();
  lock.unlock();
  store_.save(snapshot);
}

}  // namespace wavefuzz
