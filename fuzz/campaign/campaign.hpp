// The supervisor of one node: a thread for each runner, and who does what next.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "fuzz/campaign/turn.hpp"
#include "fuzz/store/summary.hpp"

namespace wavefuzz {

struct CampaignSettings {
  fs::path out = "wavefuzz-out";
  std::string node = "local";
  double seconds = 0;  ///< May be infinite.
  double given_seconds =
      INFINITY;  ///< After this long, the given cases that are left stay unchecked.
  std::uint64_t cases = unlimited_cases;
  std::uint64_t seed = 0;
  bool stop_on_finding = false;
  bool records = false;                                  ///< Each turn lists its cases in a file.
  std::vector<Finding> known{};                          ///< Their like does not fail the run.
  std::map<std::string, std::deque<GivenCase>> given{};  ///< By target.
  std::vector<std::string> notices{};                    ///< About the command's own input.
};

struct CampaignResult {
  Summary summary;                       ///< Of this run's targets.
  std::map<std::string, Counts> counts;  ///< Since this command began, by target.
  double seconds = 0;
};

class Campaign {
 public:
  Campaign(CampaignSettings settings, Device device, std::vector<Runner> runners,
           std::vector<BuiltTarget> targets, Screen& screen);

  CampaignResult run();

 private:
  struct TargetState {
    int fatal_turns = 0, empty_turns = 0;
    bool has_begun = false;
    bool runs_one_at_a_time = false;  ///< Since a fault could not be traced to its case.
  };

  // campaign.cpp
  Progress begin();
  void queue_first_tasks();
  void queue_unfinished();
  void set_aside(const fs::path& path, const std::string& why) const;
  Progress save_progress(bool running);
  void show_progress();

  // work.cpp
  void work(Runners::Entry& entry);
  bool take_work(Runners::Entry& entry);
  void warm(const Runner& runner, std::size_t index);
  FuzzingTurn prepare_turn(const Runners::Entry& entry, const Turn& turn, bool is_first);
  std::optional<TriageTask> take_turn(const Runners::Entry& entry, const Turn& turn, bool is_first);
  void end_turn(const Turn& turn, TurnResult result, std::span<const GivenCase> given_left);
  void store_stuck(const BuiltTarget& target, const StuckCall& stuck);
  std::optional<TriageTask> admit(const Runner& runner, const BuiltTarget& target,
                                  const NewFailure& failure);
  void do_task(const Runner& runner, TriageTask task);
  void hold(const BuiltTarget& target, int change);
  void retire(const BuiltTarget& target, const Error& why);
  std::size_t index_of(const BuiltTarget& target) const { return &target - targets_.data(); }

  CampaignSettings settings_;
  Device device_;
  std::vector<BuiltTarget> targets_;
  Screen* screen_;
  Store store_;
  Descriptor node_lock_;
  Runners runners_;
  Caches caches_;
  // `begin` sets these three, for those that follow.
  std::vector<std::uint64_t> cases_;  ///< What is left of each target's share.
  double seconds_ = 0;                ///< What is left of the time.
  std::set<std::string> unchanged_;   ///< Targets that are certain to be as in the last run.
  ProgressLog progress_;
  Findings findings_;
  Triage triage_;
  std::atomic<bool> fuzzing_ends_ = false;
  std::atomic<bool> task_waits_ = false;  ///< Some runner should end its turn for it.
  std::atomic<int> at_work_ = 0;          ///< Runners in a turn or a task.

  std::mutex mutex_;  ///< Guards all below, and the given cases.
  Schedule schedule_;
  std::vector<TargetState> states_;
  std::deque<TriageTask> tasks_;
  double triage_seconds_ = 0;  ///< Summed over the runners.
};

}  // namespace wavefuzz
