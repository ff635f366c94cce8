// A campaign's directory. Several nodes may share one: each file has one writer, or else the same
// contents from all of them, and is put in place by a rename.
#pragma once

#include <array>
#include <functional>

#include "fuzz/campaign/finding.hpp"
#include "fuzz/core/tested.hpp"

namespace wavefuzz {

struct TargetProgress {
  Counts counts{};
  double seconds = 0;
  std::uint64_t features = 0;  ///< libFuzzer's measure of coverage.
  std::uint64_t corpus = 0;
  /// The node's seconds and the features, each time that they rose; thinned as it grows.
  std::vector<std::array<double, 2>> history{};
  Tested tested{};
  std::string problem{};  ///< Why it is no longer fuzzed.
};
WAVEFUZZ_JSON_FIELDS(TargetProgress, counts, seconds, features, corpus, history, tested, problem)

/// For a target on which no case passed, and whose findings are all known.
std::string why_unchecked(const std::string& target, const Counts& counts);

/// What one node has done, over all of its runs.
struct Progress {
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
  std::map<std::string, std::uint64_t> hits{};  ///< By finding, beyond the first.
  std::vector<std::string> fixed{};             ///< Findings that the latest build passes.
  std::vector<std::string> known{};             ///< Findings that --known matched.
  std::vector<std::string> spread{};  ///< Known ones whose nearest passing case now fails.
  std::vector<std::string> notices{};
};
WAVEFUZZ_JSON_FIELDS(Progress, format, node, device, seconds, updated, running, turns,
                     unfinished_seconds, unfinished_cases, targets, hits, fixed, known, spread,
                     notices)

class Store {
 public:
  using OnDamage = std::function<void(const fs::path& path, const std::string& why)>;

  /// `create` makes the directory; otherwise it must be a campaign's already.
  Store(fs::path root, bool create, OnDamage on_damage);

  const fs::path& root() const { return root_; }
  fs::path corpus_folder(const BuiltTarget& target) const {
    return root_ / "corpus" / target.slug();
  }
  fs::path findings_folder() const { return root_ / "findings"; }
  fs::path cache_folder(const std::string& node) const { return root_ / "cache" / node; }
  fs::path work_folder(const std::string& node) const { return root_ / ".wavefuzz-work" / node; }

  /// Nothing if it is damaged, or gone.
  std::optional<Finding> finding(const fs::path& folder) const;
  std::vector<Finding> findings() const;

  Progress progress(const std::string& node) const;
  std::vector<Progress> all_progress() const;
  void save(const Progress& progress) const;

 private:
  template <class Load>
  auto unless_damaged(const fs::path& path, Load load) const -> std::optional<decltype(load())>;

  fs::path root_;
  OnDamage on_damage_;
};

/// Moves a file or folder of a campaign to its `damaged` folder, and returns the new place.
fs::path move_to_damaged(const fs::path& root, const fs::path& path);

}  // namespace wavefuzz
