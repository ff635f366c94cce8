#pragma once

#include "fuzz/base/files.hpp"
#include "fuzz/base/process.hpp"

namespace wavefuzz {

/// A private folder that is removed with its contents. One whose owner was killed is removed by the
/// next that this machine makes beside it.
class Scratch {
 public:
  /// With no parent, in the temporary directory.
  explicit Scratch(fs::path parent = {});
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor lock_;
};

}  // namespace wavefuzz
