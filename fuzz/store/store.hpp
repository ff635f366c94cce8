// A campaign's directory. Several nodes may share one: each file has one writer, or else the same
// contents from all of them, and is put in place by a rename.
#pragma once

#include <array>
#include <functional>

#include "fuzz/protocol/tested.hpp"
#include "fuzz/store/finding.hpp"
#include "fuzz/store/progress.hpp"

namespace wavefuzz {

/// A case that was still running when its run was stopped. The next run of its target tries it.
struct Unfinished {
  fs::path file;
  std::string target;
  Json c;
};

class Store {
 public:
  using OnDamage = std::function<void(const fs::path& path, const std::string& why)>;

  /// `create` makes the directory; otherwise it must be a campaign's already.
  Store(fs::path root, bool create, OnDamage on_damage);

  const fs::path& root() const { return root_; }
  fs::path corpus_folder(const std::string& target) const {
    return root_ / "corpus" / slug_of(target);
  }
  fs::path record_folder(const std::string& target) const {
    return root_ / "record" / slug_of(target);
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
  std::vector<Unfinished> unfinished() const;
  fs::path save_unfinished(const std::string& target, Json c) const;

 private:
  template <class Load>
  auto unless_damaged(const fs::path& path, Load load) const -> std::optional<decltype(load())>;

  fs::path root_;
  OnDamage on_damage_;
};

/// Moves a file or folder of a campaign to its `damaged` folder, and returns the new place.
fs::path move_to_damaged(const fs::path& root, const fs::path& path);

}  // namespace wavefuzz
