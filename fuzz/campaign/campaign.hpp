// The supervisor of one node: a thread for each seat, and the state that they share.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "fuzz/campaign/caches.hpp"
#include "fuzz/campaign/schedule.hpp"
#include "fuzz/campaign/screen.hpp"
#include "fuzz/campaign/seats.hpp"
#include "fuzz/campaign/store.hpp"

namespace wavefuzz {

struct CampaignSettings {
  fs::path out = "wavefuzz-out";
  std::string node = "local";
  double seconds = 0;  ///< May be infinite.
  std::uint64_t cases = unlimited_cases;
  std::uint64_t seed = 0;
  bool stop_on_finding = false;
  std::vector<Finding> known{};  ///< Their like does not fail the run.
  /// The text of cases to start from, by target.
  std::map<std::string, std::vector<std::string>> seeds{};
};

/// What `--known PATH` stands for.
std::vector<Finding> read_known(const fs::path& path);

struct CampaignResult {
  std::map<std::string, Counts> counts;  ///< Of this run, by target.
  std::vector<std::string> unchecked;    ///< Why, for each target on which no case passed.
  double seconds = 0;
  std::vector<Finding>
      findings;  ///< Of this run's targets, earlier ones too unless they are fixed.
  std::vector<Error> errors;
};

class Campaign {
 public:
  Campaign(CampaignSettings settings, Device device, std::vector<Seat> seats,
           std::vector<BuiltTarget> targets, Screen& screen);

  CampaignResult run();

 private:
  /// A failure that no finding explains.
  struct Catch {
    Json c;
    Verdict verdict;
    std::vector<Json> earlier;  ///< What the same worker had run before, oldest first.
  };
  /// A finding to triage, or one from an earlier run to try again. Its target is held meanwhile.
  struct Chore {
    std::size_t target;
    Finding finding;
    bool is_new = false;
    std::vector<Json> earlier{};
  };
  struct Tally {
    Counts counts;
    int fatal_turns = 0, empty_turns = 0;
    bool warmed = false;
    bool warned = false;       ///< Of a launch that another vendor would refuse.
    bool flies_alone = false;  ///< Since a fault could not be traced to its case.
  };

  // campaign.cpp
  void set_aside(const fs::path& path, const std::string& why) const;
  void notice(const std::string& text);
  void save_progress(bool running);
  double elapsed() const { return seconds_now() - start_; }

  // occupy.cpp
  void occupy(Seats::Place& place);
  bool take_work(Seats::Place& place);
  void warm(const Seat& seat, std::size_t index);
  std::optional<Chore> take_turn(const Seats::Place& place, const Turn& turn, bool is_first);
  void do_chore(const Seat& seat, const Chore& chore);
  void blame(std::size_t target, const Error& error);
  void retire(std::size_t target, const std::string& why);

  // turn.cpp
  std::optional<Catch> fuzz(const Seats::Place& place, const Turn& turn, TurnResult& result);
  void note_coverage(const BuiltTarget& target, std::uint64_t features, TurnResult& result);

  // triage.cpp
  void load_findings();
  bool still_stands(const Seat& seat, const Chore& chore);
  std::optional<Chore> admit(const Seat& seat, std::size_t target, const Catch& caught);
  void triage(const Seat& seat, const Chore& chore);
  bool merge_duplicate(const Finding& finding, const Json& original);
  /// As `Finding::only_on` names a GPU of this node.
  std::string gpu_name(int gpu) const { return fmt::format("gpu:{} of {}", gpu, settings_.node); }
  bool is_open(const Finding& finding) const;

  // known.cpp
  void publish(const Finding& finding);
  void check_spread(const Seat& seat, std::size_t target, const Finding& finding);

  CampaignSettings settings_;
  Device device_;
  std::vector<BuiltTarget> targets_;
  std::vector<std::string> builds_;  ///< Of each target, as the run began.
  Screen* screen_;
  Store store_;
  Descriptor node_lock_;
  Seats seats_;
  Caches caches_;
  double start_ = 0, seconds_before_ = 0, resumed_seconds_ = 0;
  std::atomic<bool> fuzzing_ends_ = false;
  std::atomic<bool> chore_waits_ = false;  ///< Some seat should end its turn for it.
  std::atomic<int> at_work_ = 0;           ///< Seats in a turn or a chore.

  std::recursive_mutex mutex_;  ///< Guards all below.
  Progress progress_;
  double chore_seconds_ = 0;  ///< Summed over the seats.
  std::optional<Schedule> schedule_;
  std::vector<Tally> tallies_;
  std::deque<Chore> chores_;
  std::map<std::string, Finding> findings_;  ///< By id.
  std::vector<Error> errors_;
};

}  // namespace wavefuzz
