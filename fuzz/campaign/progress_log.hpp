// The progress of the run that is under way. Any thread may use it.
#pragma once

#include <mutex>

#include "fuzz/base/screen.hpp"
#include "fuzz/protocol/events.hpp"
#include "fuzz/store/progress.hpp"

namespace wavefuzz {

class ProgressLog {
 public:
  /// `progress` has each target's `latest` set up for this run.
  ProgressLog(Progress progress, Screen& screen);

  double elapsed() const { return seconds_now() - start_; }
  /// For setting up, before any other thread runs.
  const Progress& before() const { return progress_; }
  std::uint64_t next_turn();

  void add_cases(const std::string& target, const Counts& counts, double seconds);
  void add_news(const std::string& target, const event::News& news);
  void add_answers(const std::string& target, std::int64_t given_cases);
  /// Returns whether it is the most so far.
  bool note_coverage(const std::string& target, std::uint64_t features);
  void set_corpus_size(const std::string& target, std::uint64_t entries);

  /// Both are warnings of the outcome. A notice is also said at once.
  void notice(const std::string& text);
  void warn(const std::string& target, const std::string& text);
  void note_unportable(const std::string& target, std::string_view text);
  void stop_target(const std::string& target, const Error& why);
  /// For an error that ends the whole run. The first is kept.
  void give_up(const Error& error);

  Proof proof_of(const std::string& target) const;
  Screen::Row row_of(const std::string& target) const;
  /// By target, since this command began.
  std::map<std::string, Counts> own_counts() const;
  /// As it is to be stored. A run that is `unfinished` can be resumed.
  Progress snapshot(const Standing& standing, bool running, bool unfinished) const;

 private:
  Screen* screen_;
  double start_ = seconds_now();
  mutable std::mutex mutex_;
  Progress progress_;  ///< Its seconds and unfinished work stay as they were before this run.
  std::map<std::string, Counts> own_counts_;
};

}  // namespace wavefuzz
