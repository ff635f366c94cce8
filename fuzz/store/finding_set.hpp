// The findings of a campaign as one node knows them. Any thread may use it.
#pragma once

#include <mutex>

#include "fuzz/store/store.hpp"

namespace wavefuzz {

class Findings {
 public:
  /// `progress` is this node's, from before the run.
  Findings(const Store& store, const Progress& progress);

  /// Other nodes add findings and finish them while this one runs.
  void refresh();

  std::optional<Finding> find(const std::string& id) const;
  std::vector<Finding> all_of(const std::string& target) const;
  /// Without those that are fixed.
  std::vector<Finding> open_of(const std::string& target) const;
  Standing standing() const;

  /// Stores a new finding, and gives it its folder. False if one that looks alike is in triage, for
  /// which it is counted as a hit.
  bool add(Finding& finding);
  /// Stores how far its triage has come. Returns it as it now stands.
  Finding update(Finding finding);
  /// Renames its folder, if minimizing has changed the kind that the name gives.
  void rename_for_kind(Finding& finding);
  /// Removes `duplicate`. The finding `id` learns to explain cases like `original`, so that they
  /// are only counted.
  void merge(const std::string& id, const Finding& duplicate, const Json& original);

  void count_hit(const std::string& id);
  void set(std::set<std::string> Standing::* list, const std::string& id, bool is_in);

 private:
  fs::path new_folder_for(const Finding& finding) const;
  Finding as_it_stands(Finding finding) const;

  const Store* store_;
  std::string node_;
  std::map<std::string, std::string> moved_;
  mutable std::mutex mutex_;
  std::map<std::string, Finding> findings_;  ///< By id.
  Standing standing_;
};

}  // namespace wavefuzz
