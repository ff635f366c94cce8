// A finding in the words of a bug report.
#pragma once

#include "fuzz/store/finding.hpp"

namespace wavefuzz {

/// Such as "row_max gives a wrong result when cols is not a power of two".
std::string headline(const std::string& target, const Minimization& m);

/// A line of a target's source.
struct Place {
  fs::path file{};  ///< As the target's build named it. Empty if nothing is known.
  unsigned line = 0;
};
/// Where the device saw the failure, or else where the emulator did.
Place place_of(const Finding& finding);

/// The lines of a file that `target` was built from. None if it cannot be read.
std::vector<std::string> source_lines(const std::string& target, const fs::path& file);

/// Without the folder of a user's target, which is theirs to keep.
std::string without_folder(std::string text, const std::string& target);

/// Writes issue.md beside the reproducer.
void write_issue(const Finding& finding, const fs::path& reproducer);

}  // namespace wavefuzz
