// The text of repro.hip, and how to build it.
#pragma once

#include <set>

#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

/// A target's own source, ready to have a case put after it.
class QuotedTarget {
 public:
  /// With `pastes_all`, a library's headers are pasted too, and not included.
  QuotedTarget(const BuiltTarget& target, bool pastes_all);

  /// The strings in it, and so the parameters that it may ask a call for.
  std::set<std::string> strings() const;

  /// Around the statements of a short `main`. With `prunes`, only what they reach is kept.
  std::string short_source(const std::string& statements, bool prunes) const;
  /// Around statements for the whole harness.
  std::string harness_source(const std::string& statements, const Checking& checking) const;

  /// As hipcc takes them.
  const std::vector<std::string>& build_arguments() const { return arguments_; }

 private:
  void split_blocks(const std::string& source, const BuiltTarget& target);
  void quote_bundled(const BuiltTarget& target);
  void quote_users(const BuiltTarget& target, bool pastes_all);

  std::string kernel_, launch_, tuner_, check_;
  std::vector<std::string> arguments_;
};

}  // namespace wavefuzz
