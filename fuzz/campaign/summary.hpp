// A campaign as a whole: what all of its nodes have stored, merged.
#pragma once

#include <set>

#include "fuzz/campaign/store.hpp"

namespace wavefuzz {

struct Summary {
  fs::path root;
  std::vector<Progress> nodes;
  std::map<std::string, TargetProgress> targets;
  Counts counts;
  double seconds = 0;  ///< Of the node that ran longest.

  std::vector<Finding> findings;  ///< One for each bug, however many nodes found it.
  std::vector<Finding> fixed;     ///< They pass on a later build.
  std::vector<std::string> notices;
  std::vector<std::string> damage;  ///< Files that could not be read, and may hide findings.

  // Against an earlier campaign, if one was given.
  fs::path earlier;
  std::set<std::string> new_findings;  ///< By id.
  std::vector<Finding> gone;           ///< Found then, and not in this campaign of the same target.

  /// Findings that are not marked as known.
  std::size_t failures() const;
  std::int64_t findings_of(const std::string& target) const;
  /// Why a target that has no failure cannot be said to pass; or else empty.
  std::string problem_of(const std::string& target) const;
  std::vector<std::string> problems() const;
};

/// Changes nothing on disk. A damaged file is named in `damage`.
Summary summarize(const fs::path& root, const fs::path& earlier = {});

/// A node that was killed stops updating its progress without saying so.
bool is_running(const Progress& node);

Json report_json(const Summary& summary);
std::string report_junit(const Summary& summary);
std::string report_html(const Summary& summary);

/// Text that stays text in HTML and XML, in an element or a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace wavefuzz
