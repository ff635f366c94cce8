// A campaign as a whole: what all of its nodes have stored, merged.
#pragma once

#include <set>

#include "fuzz/campaign/outcome.hpp"
#include "fuzz/campaign/store.hpp"

namespace wavefuzz {

struct Summary {
  fs::path root;
  std::vector<Progress> nodes;
  std::map<std::string, TargetProgress>
      targets;  ///< `latest` holds what the current builds showed.
  Counts counts;
  double seconds = 0;             ///< Of the node that ran longest.
  std::vector<Finding> findings;  ///< One for each bug, however many nodes found it.
  std::vector<Finding> fixed;     ///< They pass on a later build.
  std::vector<std::string> notices;
  std::vector<std::string> damage;  ///< Files that could not be read, and may hide findings.
  Outcome outcome;

  // Against an earlier campaign, if one was given.
  fs::path earlier;
  std::set<std::string> new_findings;  ///< By id.
  std::vector<Finding> gone;           ///< Found then, and not in this campaign of the same target.

  std::int64_t findings_of(const std::string& target) const;
};

/// Changes nothing on disk. A damaged file is named in `damage`.
Summary summarize(const fs::path& root, const fs::path& earlier = {});

/// The same, of one run alone: of the targets in `run`, by what that node has shown. The run's
/// progress is passed, since a full disk may have kept it from being stored.
Summary summarize_run(const fs::path& root, const Progress& run);

Json report_json(const Summary& summary);
std::string report_junit(const Summary& summary);
std::string report_html(const Summary& summary);

/// Text that stays text in HTML and XML, in an element or a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace wavefuzz
