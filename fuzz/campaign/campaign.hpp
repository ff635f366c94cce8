// The supervisor of one node: a thread for each seat, and the state that they share.
#pragma once

#include <atomic>
#include <mutex>

#include "fuzz/campaign/schedule.hpp"
#include "fuzz/campaign/screen.hpp"
#include "fuzz/campaign/store.hpp"

namespace wavefuzz {

struct CampaignSettings {
  fs::path out = "wavefuzz-out";
  std::string node = "local";
  double seconds = 0;  ///< May be infinite.
  std::uint64_t cases = unlimited_cases;
  std::uint64_t seed = 0;
  bool stop_on_finding = false;
  std::vector<std::string> known{};  ///< Identities of findings that do not fail the run.
  /// The text of cases to start from, by target.
  std::map<std::string, std::vector<std::string>> seeds{};
};

struct CampaignResult {
  std::map<std::string, Counts> counts;  ///< Of this run, by target.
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
  struct Tally {
    Counts counts;
    int fatal_turns = 0, empty_turns = 0;
  };

  // campaign.cpp
  void occupy(const Seat& seat);
  void take_turn(const Seat& seat, const Turn& turn);
  void retire(std::size_t target, const std::string& why);
  void set_aside(const fs::path& path, const std::string& why) const;
  void notice(const std::string& text);
  void save_progress(bool running);
  double elapsed() const { return seconds_now() - start_; }

  // turn.cpp
  std::optional<Catch> fuzz(const Seat& seat, const Turn& turn, TurnResult& result);
  void note_coverage(const BuiltTarget& target, std::uint64_t features, TurnResult& result);

  // triage.cpp
  void load_findings();
  void resume_triage(const Seat& seat);
  void admit(const Seat& seat, std::size_t target, const Catch& caught);
  void triage(const Seat& seat, const BuiltTarget& target, Finding finding,
              const std::vector<Json>& earlier);
  bool merge_duplicate(const Finding& finding, const Json& original);
  void publish(const Finding& finding);
  bool is_open(const Finding& finding) const;

  CampaignSettings settings_;
  Device device_;
  std::vector<Seat> seats_;
  std::vector<BuiltTarget> targets_;
  Screen* screen_;
  Store store_;
  Descriptor node_lock_;
  std::vector<Finding> inherited_;  ///< Those that were there when the run began.
  double start_ = 0, seconds_before_ = 0, resumed_seconds_ = 0;
  std::atomic<bool> fuzzing_ends_ = false;
  std::atomic<std::size_t> lost_seats_ = 0;

  std::recursive_mutex mutex_;  ///< Guards all below.
  Progress progress_;
  std::optional<Schedule> schedule_;
  std::vector<Tally> tallies_;
  std::map<std::string, Finding> findings_;  ///< By id.
  std::vector<Error> errors_;
};

}  // namespace wavefuzz
