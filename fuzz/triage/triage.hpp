// From a failure to a finding: stored, confirmed, minimized, told apart, and reproduced. It also
// decides what earlier findings still mean: fixed, known, or neither.
#pragma once

#include "fuzz/base/screen.hpp"
#include "fuzz/store/finding_set.hpp"
#include "fuzz/targets/caches.hpp"
#include "fuzz/triage/runners.hpp"

namespace wavefuzz {

/// The versions and the hardware, as a finding records them.
Json environment_of(const Runner& runner, const Device& device, const BuiltTarget& target);

/// What `--known PATH` stands for.
std::vector<Finding> read_known(const fs::path& path);

/// A failure that no finding explains.
struct NewFailure {
  Json c;
  Verdict verdict;
  std::vector<Json> earlier{};  ///< What the same worker had run before, oldest first.
  bool passed_before = false;   ///< As in Finding.
};

struct TriageTask {
  enum class Kind : std::uint8_t {
    fresh,   ///< It has just been stored.
    stored,  ///< It is from an earlier run in this directory, and may be fixed or unfinished.
    listed,  ///< It is from --known, and the cases that passed then must still pass.
  };
  Kind kind;
  const BuiltTarget* target;
  Finding finding;
  std::vector<Json> earlier{};
};

/// Its functions may run on several threads at once, for different tasks.
class Triage {
 public:
  struct Surroundings {
    std::string node;
    const Device* device;
    Findings* findings;
    Caches* caches;
    Runners* runners;
    Screen* screen;
  };

  /// `known` has the findings of --known, under the present names of their targets.
  Triage(Surroundings surroundings, std::vector<Finding> known)
      : around_(std::move(surroundings)), known_(std::move(known)) {}

  /// What must be done before a target is fuzzed. Until then none of its findings counts as listed
  /// by --known, or as fixed by a build that may have been replaced.
  std::vector<TriageTask> first_tasks(const BuiltTarget& target, bool is_same_build);

  /// Stores the failure at once. There is no task if it only counts as a hit of another.
  std::optional<TriageTask> admit(const Runner& runner, const BuiltTarget& target,
                                  const NewFailure& failure, double found_after);

  struct Result {
    std::optional<NewFailure> regression{};  ///< A case that a known finding does not excuse.
    FailureKind reported{};  ///< Of a finding that fails the run and is now complete, if any.
  };
  Result work(Runner runner, TriageTask task);

  /// Whether a failure of the target might turn out to be known.
  bool has_known(const std::string& target) const;
  /// As `Finding::only_on` names a GPU of this node.
  std::string gpu_name(int gpu) const { return fmt::format("gpu:{} of {}", gpu, around_.node); }

 private:
  // triage.cpp
  FailureKind finish(const Runner& runner, const TriageTask& task);
  bool minimize(const Runner& runner, const TriageTask& task, Finding& finding);
  bool merge_duplicate(const Runner& runner, const BuiltTarget& target, Finding& finding,
                       const Json& original, std::set<std::string>& others);
  std::vector<Finding> others_of(const Finding& finding) const;
  std::vector<Cause> regions_to_avoid(const Finding& finding) const;

  // known.cpp
  bool is_from_this_device(const Finding& finding) const;
  bool mark_if_fixed(const Runner& runner, const BuiltTarget& target, const Finding& finding);
  void mark_if_listed(const Runner& runner, const BuiltTarget& target, const Finding& finding);
  std::optional<NewFailure> find_regression(const Runner& runner, const TriageTask& task);

  BuiltTarget cached(const BuiltTarget& target) const { return around_.caches->cached(target); }
  void say(const std::string& text) const { around_.screen->say(printable(text)); }

  Surroundings around_;
  std::vector<Finding> known_;
};

}  // namespace wavefuzz
