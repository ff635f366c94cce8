#pragma once

#include "fuzz/base/files.hpp"

namespace wavefuzz {

/// What a user's HIP target was built from, for its reproducer.
struct Ingredients {
  std::vector<fs::path> sources{};
  std::vector<std::string> flags{}, libraries{};  ///< -I and -D are one word with their values.
};

/// A source file with WAVEFUZZ_FLAGS, or what wavefuzz_add_module recorded beside a module.
Ingredients ingredients_of(const fs::path& user_file);

}  // namespace wavefuzz
