// From a target's name to its code.
#pragma once

#include <string>
#include <vector>

#include "fuzz/protocol/requests.hpp"
#include "fuzz/targets/code.hpp"

namespace wavefuzz {

struct Bundled {
  std::string name;
  std::string operator_name;
  std::string summary{}, origin{};                   ///< For a defect.
  std::map<std::string, std::string> unavailable{};  ///< Reasons, by platform.
  bool is_for_doctor = false;

  bool is_defect() const { return name != operator_name; }
};

/// Each operator's correct target, then its defects.
const std::vector<Bundled>& bundled_targets();

struct BuiltTarget {
  std::string name{};  ///< What to type to get it again.
  std::string operator_name{};
  std::string symbol{};  ///< As WAVEFUZZ_TARGET names it.
  fs::path user_file{};  ///< Empty for a bundled target.
  Platform platform = Platform::emulator;
  std::shared_ptr<const Code> code = module_code({});

  Subject subject() const;
  /// A name for its folders.
  std::string slug() const;
};

/// `path` or `path:name`. A path may itself hold a colon.
std::pair<fs::path, std::string> split_user_target(const std::string& name);

/// The name for the folders of the target that `name` stands for.
std::string slug_of(const std::string& name);

/// Refuses a name that is neither bundled nor a file, without building anything.
void check_target_name(const std::string& name);

/// A user's file without `:name` gives every target in it.
std::vector<BuiltTarget> build_targets(const std::vector<std::string>& names, Platform platform);
/// The name must stand for one target only. `draft` is a finding's, for a target of wf.compare.
BuiltTarget build_target(const std::string& name, Platform platform, const std::string& draft = {});

}  // namespace wavefuzz
