#pragma once

#include "fuzz/base/files.hpp"

namespace wavefuzz {

/// Moves what libFuzzer `kept` in a turn into the `corpus`, and returns the corpus's size. Entries
/// are named by their contents, so nodes never disagree on one. The file `loaded`, if given, has a
/// line for each entry that the worker read; those that it did not keep add no coverage, and are
/// pruned. Names are streamed and never held, or the supervisor would grow with the corpus.
std::size_t update_corpus(const fs::path& corpus, const fs::path& kept, const fs::path& loaded);

}  // namespace wavefuzz
