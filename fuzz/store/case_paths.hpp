// The cases that a PATH argument stands for.
#pragma once

#include "fuzz/store/finding.hpp"

namespace wavefuzz {

struct StoredCase {
  fs::path file;
  Json c;
  std::string target;               ///< The finding's, or else the operator's correct one.
  fs::path finding{};               ///< Its folder, if it has one.
  std::optional<Finding> record{};  ///< What that folder says of it.
  std::string moved_from{};         ///< The name that its finding has for the target.
  bool target_is_assumed = false;
};

/// A case file, a libFuzzer artifact, a finding (its minimized case), a turn's record, or a folder
/// of any of them. `target` overrides what they would run on, if it is not empty.
std::vector<StoredCase> read_stored(const fs::path& path, const std::string& target);

/// Checks each case against its target's operator, and spells out its defaults.
void validate(const BuiltTarget& target, const std::vector<StoredCase*>& cases);

}  // namespace wavefuzz
