// What one node of a campaign has done, as its progress file holds it.
#pragma once

#include "fuzz/campaign/finding.hpp"
#include "fuzz/core/counts.hpp"
#include "fuzz/core/tested.hpp"
#include "fuzz/core/thoroughness.hpp"

namespace wavefuzz {

/// What the latest run of one target has shown, together with the runs that it resumed. Only this
/// counts towards an outcome, since anything earlier may have been of other code.
struct Proof {
  std::string build{};  ///< Empty if it was stored by a release that kept only the counts.
  std::string device{};
  double started = 0;  ///< Unix time.
  Counts counts{};
  Thoroughness thoroughness{};
  std::uint64_t least_passes = 0;  ///< Fewer are a mere handful. It is 0 for a replay.
  std::uint64_t asked = 0;         ///< Stored cases and rows of tables that the user gave.
  std::uint64_t answered = 0;      ///< Those of them that failed, or were right.
  std::string stopped{};           ///< Why the target is no longer fuzzed.
  ExitStatus stopped_status = machine_cannot;
  std::vector<std::string> warnings{};
  std::string unportable{};  ///< The first launch that only another vendor would refuse.

  /// For two nodes that ran the same build.
  Proof& operator+=(const Proof& other);
};
WAVEFUZZ_JSON_FIELDS(Proof, build, device, started, counts, thoroughness, least_passes, asked,
                     answered, stopped, stopped_status, warnings, unportable)

struct TargetProgress {
  Counts counts{};  ///< Over all runs.
  double seconds = 0;
  std::uint64_t features = 0;  ///< libFuzzer's measure of coverage.
  std::uint64_t corpus = 0;
  /// The node's seconds and the features, each time that they rose; thinned as it grows.
  std::vector<std::array<double, 2>> history{};
  Tested tested{};
  Proof latest{};
};
WAVEFUZZ_JSON_FIELDS(TargetProgress, counts, seconds, features, corpus, history, tested, latest)

/// What a node has learnt of findings, its own and others', by their ids.
struct Standing {
  std::map<std::string, std::uint64_t> hits{};  ///< Beyond the first.
  std::set<std::string> fixed{};                ///< The latest build passes them.
  std::set<std::string> known{};                ///< --known matched them.
  std::set<std::string>
      spread{};  ///< They are marked as known, but their nearest passing case fails.
};

struct Progress : Standing {
  int format = store_format;
  std::string node{}, device{};
  double seconds = 0;
  std::int64_t updated = 0;  ///< Unix time.
  bool running = false;
  std::uint64_t turns = 0;
  /// What a run that was cut short had used, for the same command to resume.
  double unfinished_seconds = 0;
  std::map<std::string, std::uint64_t> unfinished_cases{};
  std::map<std::string, TargetProgress> targets{};
  /// The present names of targets whose files have moved, by their earlier names.
  std::map<std::string, std::string> moved{};
  std::vector<std::string> notices{};
  std::string error{};  ///< What ended the latest run, if that was no one target's fault.
  ExitStatus error_status = machine_cannot;
};
WAVEFUZZ_JSON_FIELDS(Progress, format, node, device, seconds, updated, running, turns,
                     unfinished_seconds, unfinished_cases, targets, hits, fixed, known, spread,
                     moved, notices, error, error_status)

/// Fills in `latest` where the file has none, from the counts of all its runs.
Progress progress_from_json(const Json& json);

/// A node that was killed stops updating its progress without saying so.
bool is_running(const Progress& node);

}  // namespace wavefuzz
