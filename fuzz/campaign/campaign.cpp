#include "fuzz/campaign/campaign.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

namespace wavefuzz {
namespace {

using namespace std::chrono_literals;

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

std::vector<Seat> working_in(std::vector<Seat> seats, const fs::path& folder) {
  for (Seat& seat : seats) seat.scratch = folder;
  return seats;
}

}  // namespace

Campaign::Campaign(CampaignSettings settings, Device device, std::vector<Seat> seats,
                   std::vector<BuiltTarget> targets, Screen& screen)
    : settings_(std::move(settings)),
      device_(std::move(device)),
      targets_(std::move(targets)),
      screen_(&screen),
      store_(settings_.out, true,
             [this](const fs::path& path, const std::string& why) { set_aside(path, why); }),
      node_lock_(claim(store_, settings_.node)),
      seats_(working_in(std::move(seats), store_.work_folder(settings_.node))),
      caches_(
          store_.cache_folder(settings_.node),
          [this](const BuiltTarget& target) {
            screen_->say(printable(fmt::format(
                "{}: its cache is discarded, since a build in it was cut short\n", target.name)));
          }),
      progress_(store_.progress(settings_.node)),
      tallies_(targets_.size()) {
  std::error_code ignored;  // The compiler of a run that was just killed may still be writing.
  fs::remove_all(store_.work_folder(settings_.node), ignored);
  make_directories(store_.work_folder(settings_.node));
  for (BuiltTarget& target : targets_) {
    caches_.adopt(target);
    builds_.push_back(target.build_id());
  }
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
  schedule_.emplace(cases, seats_.places.size(), settings_.seconds - resumed_seconds_);
  for (const BuiltTarget& target : targets_) progress_.targets[target.name].problem.clear();
  load_findings();
  for (const auto& [id, finding] : findings_) {
    const auto target = std::ranges::find(targets_, finding.target, &BuiltTarget::name);
    if (target == targets_.end()) continue;
    chores_.push_back({static_cast<std::size_t>(target - targets_.begin()), finding});
    schedule_->hold(chores_.back().target, 1);
  }
}

CampaignResult Campaign::run() {
  start_ = seconds_now();
  save_progress(true);
  std::vector<std::future<void>> threads;
  threads.reserve(seats_.places.size());
  for (Seats::Place& place : seats_.places)
    threads.push_back(std::async(std::launch::async, [&] { occupy(place); }));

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
  const double seat_seconds = elapsed() * static_cast<double>(seats_.places.size());
  if (!fuzzing_ends_ && settings_.cases == unlimited_cases && chore_seconds_ > seat_seconds / 2)
    screen_->say("warning: triage took most of the time; run it again to fuzz for longer\n");
  std::error_code ignored;
  fs::remove_all(store_.work_folder(settings_.node), ignored);

  CampaignResult result{{}, {}, elapsed(), {}, errors_};
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const std::string& name = targets_[i].name;
    result.counts[name] = tallies_[i].counts;
    const Counts& counts =
        resumed_seconds_ > 0 ? progress_.targets[name].counts : tallies_[i].counts;
    if (!counts.any_passed()) result.unchecked.push_back(why_unchecked(name, counts));
  }
  for (auto& [id, finding] : findings_) {
    finding.hits = 1 + progress_.hits[id];
    if (result.counts.contains(finding.target) && is_open(finding))
      result.findings.push_back(finding);
  }
  return result;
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
