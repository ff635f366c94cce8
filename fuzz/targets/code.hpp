// The code of a target, and how a worker comes to run it. The kinds are HIP modules and Python
// files.
#pragma once

#include <memory>

#include "fuzz/base/files.hpp"
#include "fuzz/base/process.hpp"
#include "fuzz/targets/device.hpp"

namespace wavefuzz {

enum class Language : std::uint8_t { hip, python };

/// It never changes, so threads may share it.
class Code {
 public:
  virtual ~Code() = default;

  /// Of its source, and so of its reproducers.
  virtual Language language() const = 0;
  /// The libraries that the worker must load.
  virtual std::vector<std::string> modules() const = 0;
  /// `command` would start a plain worker.
  virtual std::unique_ptr<Child> start(const Command& command,
                                       const std::vector<int>& descriptors) const = 0;

  /// Changes when the code does, as far as that can be told.
  virtual std::string build_id() const = 0;
  /// Whether it may differ from the build that had this id.
  virtual bool may_differ_from(const std::string& build) const = 0;
  /// For a finding: the "compiler" and the "flags".
  virtual Json toolchain(Platform platform) const = 0;

  /// The same code, with a copy in `folder` of whatever another process might replace. Null if
  /// there is nothing to copy.
  virtual std::shared_ptr<const Code> copied_to(const fs::path& folder) const = 0;
  /// The variables that name the directories in which it builds kernels while it runs.
  virtual std::vector<std::string> cache_variables() const = 0;
  /// The same code, with each of those inside `folder`. Null if it has none.
  virtual std::shared_ptr<const Code> with_caches_in(const fs::path& folder) const = 0;

  /// The source of its operator, if wf.compare has inferred that.
  virtual std::string draft() const { return {}; }
  /// What a run should say about that source.
  virtual std::vector<std::string> notes() const { return {}; }
  /// The same code under the draft of an earlier run. Null if it has no draft.
  virtual std::shared_ptr<const Code> with_draft(const std::string&) const { return nullptr; }
};

/// `user_file` is what the first of the modules was built from, if that is a user's.
std::shared_ptr<const Code> module_code(std::vector<std::string> modules, fs::path user_file = {});

}  // namespace wavefuzz
