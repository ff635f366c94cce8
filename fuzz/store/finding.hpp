// A finding and its folder: finding.json, case.json, minimized.json, passing.json and repro.hip.
#pragma once

#include "fuzz/targets/replay.hpp"

namespace wavefuzz {

inline constexpr int store_format = 1;

/// Refuses a stored object from a later wavefuzz, and anything that is not a stored object.
void check_store_format(const Json& json);

struct Reproducer {
  bool verified = false;
  std::string note{};  ///< What it printed when it was seen to fail, or why it was not.
  std::vector<std::string> build{};  ///< The command that builds repro.hip, in its folder.
};
WAVEFUZZ_JSON_FIELDS(Reproducer, verified, note, build)

/// The one that a finding's folder holds, and what to type to run one.
fs::path reproducer_file(const fs::path& folder);
std::string reproducer_command(const fs::path& file, const Reproducer& reproducer);

struct Finding {
  /// How far triage has come. Each stage is on disk before the next begins.
  enum class Stage : std::uint8_t { found, minimized, complete };

  int format = store_format;
  std::string target{};
  FailureKind kind{};
  Stage stage = Stage::found;
  std::string node{};  ///< The only writer of its folder.
  std::string found_at{};
  double found_after = 0;  ///< Seconds into the run.
  Json environment{};

  Failure failure{};  ///< As first seen.
  Minimization minimization{};
  std::vector<Cause> also{};  ///< Other cases that minimized to this one.
  int attempts = 0, reproduced = 0;
  std::string only_on{};  ///< Set if another GPU of the node passes the case.
  std::string apart{};    ///< What tells it from another finding that looks alike.
  /// Its case passed when a known finding was seen, so that finding cannot excuse it.
  bool passed_before = false;
  Failure diagnosis{};  ///< From the emulator's checkers.
  Reproducer reproducer{};

  // Not stored in finding.json.
  fs::path folder{};
  std::string draft{};  ///< The operator that wf.compare had inferred, which is in draft.py.
  bool known = false;
  std::uint64_t hits = 0;

  std::string id() const { return folder.filename(); }
  bool flaky() const { return reproduced < attempts; }
  /// Equal for failures that look alike. They are one bug, unless they lie apart.
  std::string likeness() const { return target + " " + minimization.cause.key() + only_on; }
  std::string identity() const { return likeness() + apart; }
  /// Of its environment. Empty if it was not recorded.
  std::string recorded(const char* field) const;
  /// `checking`, with whatever else was in force when it was found.
  Checking with_own_checkers(Checking checking) const;
};
NLOHMANN_JSON_SERIALIZE_ENUM(Finding::Stage, {{Finding::Stage::found, "found"},
                                              {Finding::Stage::minimized, "minimized"},
                                              {Finding::Stage::complete, "complete"}})
WAVEFUZZ_JSON_FIELDS(Finding, format, target, kind, stage, node, found_at, found_after, environment,
                     failure, minimization, also, attempts, reproduced, only_on, apart,
                     passed_before, diagnosis, reproducer)

Finding load_finding(const fs::path& folder);

/// Whether the user has put a file named `known` in its folder.
bool is_marked_known(const Finding& finding);

/// The folder appears whole or not at all.
void create_finding(const Finding& finding, const Json& c);
void save_finding(const Finding& finding);

/// The cases around it that passed when it was found, the nearest first.
std::vector<Json> passing_cases(const Finding& finding);
void save_passing_cases(const Finding& finding, const std::vector<Json>& cases);

/// With the next commands to type.
std::string describe(const Finding& finding);
std::vector<std::string> next_commands(const Finding& finding);

/// Its folder and how often it was hit.
std::string hits_line(const Finding& finding);

/// The entry for the `findings` list of --json.
Json brief(const Finding& finding);

}  // namespace wavefuzz
