#include "fuzz/campaign/progress_log.hpp"

#include <algorithm>
#include <ctime>

namespace wavefuzz {
namespace {

bool add_once(std::vector<std::string>& lines, const std::string& line) {
  const bool is_new = std::ranges::count(lines, line) == 0;
  if (is_new) lines.push_back(line);
  return is_new;
}

}  // namespace

ProgressLog::ProgressLog(Progress progress, Screen& screen)
    : screen_(&screen), progress_(std::move(progress)) {}

std::uint64_t ProgressLog::next_turn() {
  const std::scoped_lock lock(mutex_);
  return progress_.turns++;
}

void ProgressLog::add_cases(const std::string& target, const Counts& counts, double seconds) {
  const std::scoped_lock lock(mutex_);
  TargetProgress& progress = progress_.targets[target];
  for (Counts* total : {&progress.counts, &progress.latest.counts, &own_counts_[target]})
    *total += counts;
  progress.seconds += seconds;
}

void ProgressLog::add_news(const std::string& target, const event::News& news) {
  const std::scoped_lock lock(mutex_);
  progress_.targets[target].tested += news.tested;
  progress_.targets[target].latest.thoroughness += news.thoroughness;
}

void ProgressLog::add_answers(const std::string& target, std::int64_t given_cases) {
  const std::scoped_lock lock(mutex_);
  progress_.targets[target].latest.answered += given_cases;
}

bool ProgressLog::note_coverage(const std::string& target, std::uint64_t features) {
  constexpr std::size_t most_points = 256;
  const std::scoped_lock lock(mutex_);
  TargetProgress& progress = progress_.targets[target];
  if (features <= progress.features) return false;
  progress.features = features;
  auto& history = progress.history;
  const double now = progress_.seconds + elapsed();
  if (history.size() > 1 && now < 1.05 * history[history.size() - 2][0] + 0.1) history.pop_back();
  if (history.size() == most_points) history.erase(history.begin() + 1);
  history.push_back({now, static_cast<double>(features)});
  return true;
}

void ProgressLog::set_corpus_size(const std::string& target, std::uint64_t entries) {
  const std::scoped_lock lock(mutex_);
  progress_.targets[target].corpus = entries;
}

void ProgressLog::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (add_once(progress_.notices, text)) screen_->say(printable(text) + '\n');
}

void ProgressLog::warn(const std::string& target, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  add_once(progress_.targets[target].latest.warnings, text);
}

void ProgressLog::note_unportable(const std::string& target, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  std::string& note = progress_.targets[target].latest.unportable;
  if (note.empty()) note = text;
}

void ProgressLog::stop_target(const std::string& target, const Error& why) {
  const std::scoped_lock lock(mutex_);
  Proof& proof = progress_.targets[target].latest;
  if (!proof.stopped.empty()) return;
  proof.stopped = why.what();
  proof.stopped_status = why.status;
  screen_->say(printable(fmt::format("{} is no longer fuzzed: {}\n", target, why.what())));
}

void ProgressLog::give_up(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (!progress_.error.empty()) return;
  progress_.error = error.what();
  progress_.error_status = error.status;
}

Proof ProgressLog::proof_of(const std::string& target) const {
  const std::scoped_lock lock(mutex_);
  return progress_.targets.at(target).latest;
}

Screen::Row ProgressLog::row_of(const std::string& target) const {
  const std::scoped_lock lock(mutex_);
  const TargetProgress& p = progress_.targets.at(target);
  const double last_new = p.history.empty() ? 0 : p.history.back()[0];
  const std::uint64_t given_left = p.latest.asked - p.latest.answered;
  return {target, p.counts.cases(), p.seconds, p.features, progress_.seconds + elapsed() - last_new,
          0,      given_left};
}

std::map<std::string, Counts> ProgressLog::own_counts() const {
  const std::scoped_lock lock(mutex_);
  return own_counts_;
}

Progress ProgressLog::snapshot(const Standing& standing, bool running, bool unfinished) const {
  const std::scoped_lock lock(mutex_);
  Progress snapshot = progress_;
  static_cast<Standing&>(snapshot) = standing;
  snapshot.running = running;
  snapshot.updated = std::time(nullptr);
  snapshot.seconds += elapsed();
  snapshot.unfinished_seconds = unfinished ? snapshot.unfinished_seconds + elapsed() : 0;
  for (const auto& [target, counts] : own_counts_)
    snapshot.unfinished_cases[target] += counts.cases();
  if (!unfinished) snapshot.unfinished_cases.clear();
  return snapshot;
}

}  // namespace wavefuzz
