#include "fuzz/campaign/campaign.hpp"
#include "fuzz/campaign/relocate.hpp"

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

std::vector<std::string> names_of(const std::vector<BuiltTarget>& targets) {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &BuiltTarget::name);
  return names;
}

/// Gives what the directory has under a target's earlier name to the target.
void follow_moves(const Store& store, const std::vector<std::string>& names, Progress& progress) {
  std::set<std::string> stored;
  for (const Progress& node : store.all_progress()) {
    for (const auto& entry : node.targets) stored.insert(entry.first);
  }
  for (const Finding& finding : store.findings()) stored.insert(finding.target);
  for (const auto& entry : progress.moved) stored.insert(entry.first);
  for (const std::string& before : stored) {
    const std::optional<std::string> now = present_name(before, names);
    if (now == before) progress.moved.erase(before);
    if (!now || now == before) continue;
    progress.moved[before] = *now;
    if (auto entry = progress.targets.extract(before)) {
      entry.key() = *now;
      progress.targets.insert(std::move(entry));
    }
    std::error_code has_one_already;
    fs::rename(store.corpus_folder(before), store.corpus_folder(*now), has_one_already);
  }
}

/// Those that are for one of the targets, under its name. The others get a notice.
std::vector<Finding> for_targets(std::vector<Finding> known, const std::vector<std::string>& names,
                                 ProgressLog& progress) {
  std::vector<Finding> matched;
  for (Finding& finding : known) {
    if (const std::optional<std::string> name = counterpart(finding.target, names)) {
      finding.target = *name;
      finding.known = true;
      matched.push_back(std::move(finding));
    } else {
      progress.notice(fmt::format("--known {} matches no target of this run; it is for {}",
                                  finding.folder.string(), finding.target));
    }
  }
  return matched;
}

}  // namespace

Campaign::Campaign(CampaignSettings settings, Device device, std::vector<Seat> seats,
                   std::vector<BuiltTarget> targets, Screen& screen)
    : settings_(std::move(settings)),
      device_(std::move(device)),
      targets_(std::move(targets)),
      screen_(&screen),
      store_(settings_.out, true, std::bind_front(&Campaign::set_aside, this)),
      node_lock_(claim(store_, settings_.node)),
      seats_(working_in(std::move(seats), store_.work_folder(settings_.node))),
      caches_(
          store_.cache_folder(settings_.node),
          [this](const BuiltTarget& target) {
            screen_->say(printable(fmt::format(
                "{}: its cache is discarded, since a build in it was cut short\n", target.name)));
          }),
      progress_(begin(), screen),
      findings_(store_, progress_.before()),
      triage_({settings_.node, &device_, &findings_, &caches_, &seats_, screen_},
              for_targets(settings_.known, names_of(targets_), progress_)),
      schedule_(cases_, seats_.places.size(), seconds_),
      states_(targets_.size()) {
  queue_first_tasks();
  queue_unfinished();
}

/// Reads this node's progress, and decides whether the command resumes one that was cut short.
Progress Campaign::begin() {
  std::error_code ignored;  // The compiler of a run that was just killed may still be writing.
  fs::remove_all(store_.work_folder(settings_.node), ignored);
  make_directories(store_.work_folder(settings_.node));
  Progress progress = store_.progress(settings_.node);
  follow_moves(store_, names_of(targets_), progress);

  const std::size_t n = targets_.size();
  const auto share = [&](std::size_t i) {
    const bool is_limited = settings_.cases != unlimited_cases;
    return is_limited ? std::max<std::uint64_t>((settings_.cases + i) / n, 1) : unlimited_cases;
  };
  const auto left = [&](std::size_t i) {
    return share(i) - std::min(share(i), progress.unfinished_cases[targets_[i].name]);
  };
  // A shorter command than the one that was cut short is a new run.
  bool any_left = false;
  for (std::size_t i = 0; i < n; ++i) any_left = any_left || left(i) > 0;
  const bool resumes = any_left && progress.unfinished_seconds > 0 &&
                       progress.unfinished_seconds < settings_.seconds;
  if (resumes) {
    screen_->say(fmt::format("resuming after {}\n", duration_text(progress.unfinished_seconds)));
  } else {
    progress.unfinished_seconds = 0;
    progress.unfinished_cases.clear();
  }
  seconds_ = settings_.seconds - progress.unfinished_seconds;
  progress.device = device_.description;
  progress.notices = settings_.notices;
  progress.error.clear();

  for (std::size_t i = 0; i < n; ++i) {
    BuiltTarget& target = targets_[i];
    caches_.adopt(target);
    Proof& proof = progress.targets[target.name].latest;
    if (!target.may_differ_from(proof.build)) unchanged_.insert(target.name);
    const bool goes_on = resumes && proof.build == target.build_id() &&
                         model_of(proof.device) == model_of(device_.description);
    if (!goes_on) proof = {target.build_id(), device_.description};
    // What another build has passed is no evidence, so the target gets its whole share again.
    cases_.push_back(goes_on ? left(i) : share(i));
    proof.started =
        std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    proof.least_passes = least_passes_for(share(i));
    proof.asked = settings_.given[target.name].size();
    proof.answered = 0;
    proof.stopped.clear();
  }
  return progress;
}

void Campaign::queue_first_tasks() {
  for (const BuiltTarget& target : targets_) {
    for (TriageTask& task : triage_.first_tasks(target, unchanged_.contains(target.name))) {
      tasks_.push_back(std::move(task));
      hold(target, 1);
    }
    if (!settings_.given[target.name].empty()) schedule_.owe_turn(index_of(target));
  }
}

void Campaign::queue_unfinished() {
  for (const Unfinished& stuck : store_.unfinished()) {
    const std::optional<std::string> name = present_name(stuck.target, names_of(targets_));
    if (!name) continue;
    const BuiltTarget& target = *std::ranges::find(targets_, *name, &BuiltTarget::name);
    const Validate::Result valid =
        ask({target.platform}, target, Validate{std::vector(1, stuck.c)});
    if (valid.texts.front().empty()) {
      set_aside(stuck.file, fmt::format("{}: {}", stuck.file.string(), valid.errors.front()));
      continue;
    }
    settings_.given[*name].push_front({valid.texts.front(), stuck.file, true});
    schedule_.owe_turn(index_of(target));
  }
}

CampaignResult Campaign::run() {
  store_.save(progress_.snapshot(findings_.standing(), true, true));
  std::vector<std::future<void>> threads;
  threads.reserve(seats_.places.size());
  for (Seats::Place& place : seats_.places)
    threads.push_back(std::async(std::launch::async, [&] { work(place); }));

  double saved = 0;
  for (std::future<void>& thread : threads) {
    while (thread.wait_for(250ms) != std::future_status::ready) {
      if (progress_.elapsed() > saved + 2 && !stop_requested()) {
        saved = progress_.elapsed();
        save_progress(true);
      }
      show_progress();
    }
  }
  const double seconds = progress_.elapsed();
  const double seat_seconds = seconds * static_cast<double>(seats_.places.size());
  if (!fuzzing_ends_ && settings_.cases == unlimited_cases && triage_seconds_ > seat_seconds / 2)
    progress_.notice("triage took most of the time; run it again to fuzz for longer");
  Progress own = save_progress(false);
  screen_->clear();
  std::error_code ignored;
  fs::remove_all(store_.work_folder(settings_.node), ignored);

  std::map<std::string, Counts> counts = progress_.own_counts();
  for (const BuiltTarget& target : targets_) counts.try_emplace(target.name);
  std::erase_if(own.targets, [&](const auto& entry) { return !counts.contains(entry.first); });
  return {summarize_run(settings_.out, own), counts, seconds};
}

void Campaign::set_aside(const fs::path& path, const std::string& why) const {
  const fs::path place = move_to_damaged(settings_.out, path);
  screen_->say(printable(fmt::format("{}\n  set aside as {}\n", why, place.string())));
}

/// Returns what it has stored, or would have. A failure to store it ends the run.
Progress Campaign::save_progress(bool running) {
  const auto snapshot = [&] {
    return progress_.snapshot(findings_.standing(), running, running || stop_requested());
  };
  try {
    store_.save(snapshot());
  } catch (const Error& error) {
    progress_.give_up(error);
    request_stop();
  }
  return snapshot();
}

void Campaign::show_progress() {
  std::vector<Screen::Row> rows;
  for (const BuiltTarget& target : targets_) {
    Screen::Row& row = rows.emplace_back(progress_.row_of(target.name));
    if (!target.user_file.empty()) row.target = target.symbol;
    row.findings = std::ssize(findings_.open_of(target.name));
  }
  screen_->show(rows, progress_.elapsed(), seconds_ - progress_.elapsed());
}

}  // namespace wavefuzz
