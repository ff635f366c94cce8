#pragma once

#include "fuzz/core/files.hpp"

namespace wavefuzz {

/// Moves what libFuzzer `kept` in a turn into the `corpus`, and returns the corpus's size. Entries
/// are named by their contents, so nodes never disagree on one. Those of `loaded` that libFuzzer
/// did not keep add no coverage, and are pruned.
std::size_t update_corpus(const fs::path& corpus, const fs::path& kept,
                          const std::vector<fs::path>& loaded);

}  // namespace wavefuzz
