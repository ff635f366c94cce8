#pragma once

#include "fuzz/campaign/home.hpp"

namespace wavefuzz {

/// The shared library for a user's HIP file, from the cache if neither the file nor anything that
/// it includes has changed. A library that the user built is returned as it is.
fs::path build_user_module(const fs::path& file, Platform platform);

/// The words of WAVEFUZZ_FLAGS, such as -I and -D, for users' files and their reproducers.
std::vector<std::string> user_flags();

/// A private folder that is removed with its contents.
class Scratch {
 public:
  explicit Scratch(const fs::path& parent = fs::temp_directory_path());
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace wavefuzz
