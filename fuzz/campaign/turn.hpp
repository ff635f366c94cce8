// One turn of one target in one worker.
#pragma once

#include "fuzz/base/scratch.hpp"
#include "fuzz/campaign/progress_log.hpp"
#include "fuzz/campaign/schedule.hpp"
#include "fuzz/targets/worker.hpp"
#include "fuzz/triage/triage.hpp"

namespace wavefuzz {

/// A case that runs before any that the fuzzer makes.
struct GivenCase {
  std::string text;
  std::string origin;  ///< Its file, or the line of a table.
  /// It was stuck when an earlier run was stopped, and is in `origin`.
  bool is_unfinished = false;
  bool is_row = false;
};

class FuzzingTurn {
 public:
  struct Surroundings {
    const Store* store;
    Findings* findings;
    ProgressLog* progress;
    Screen* screen;
    /// Asked many times a second, with whether given cases are still running.
    std::function<bool(bool)> must_end;
    std::function<void(const fs::path&, const std::string&)> set_aside;
  };

  /// `request` has the turn's limits and seed; the rest is filled in here. `known` are the findings
  /// whose like is only to be counted.
  FuzzingTurn(Surroundings surroundings, const Runner& runner, BuiltTarget target, Fuzz request,
              const std::vector<Finding>& known, std::vector<GivenCase> given);

  /// Returns a failure that no finding explains, if one ended the turn.
  std::optional<NewFailure> run();

  // These are valid even if `run` throws.
  const TurnResult& result() const { return result_; }
  std::span<const GivenCase> given_left() const { return std::span(given_).subspan(given_done_); }

 private:
  void follow(Worker& worker);
  void handle(const Event& event);
  void take_counts(const Journal& journal);
  void finish_given(std::size_t done);
  void report_unchecked(std::size_t index, Verdict verdict);
  void count_last_case(const Journal& journal);
  void store_corpus(const Journal& journal);
  std::optional<NewFailure> identify_failure(const Journal& journal);
  void count_as_skipped(const Json& c, const Verdict& verdict);

  Surroundings around_;
  const Runner* runner_;
  BuiltTarget target_;
  Scratch scratch_;
  Fuzz request_;
  std::vector<std::string> known_ids_;  ///< Of the finding behind each of the request's causes.
  std::vector<GivenCase> given_;
  std::size_t given_done_ = 0;
  std::set<std::size_t> given_unanswered_;
  Counts counted_;  ///< What has been taken from the journal so far.
  double counted_until_ = seconds_now();
  bool is_loaded_ = false;
  FuzzEnding ending_;
  TurnResult result_;
};

}  // namespace wavefuzz
