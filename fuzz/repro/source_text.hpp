// Just enough reading of C++ to quote it in a reproducer.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "fuzz/base/files.hpp"

namespace wavefuzz {

/// One use of a WAVEFUZZ_ macro with the braces that follow it.
struct MacroBlock {
  std::string macro;
  std::vector<std::string> arguments;
  std::size_t begin, body, end;
};

std::vector<MacroBlock> find_blocks(std::string_view source);

/// Drops the functions that help to declare an operator. A reproducer lacks the types they take.
std::string without_operator_helpers(std::string source);

/// Joins files into one, by putting each include that it can find in place the first time that it
/// appears.
class Amalgam {
 public:
  /// Includes are looked for beside the file, then in `folders`.
  explicit Amalgam(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  std::string include(const std::string& name, const fs::path& beside = {});
  /// Drops the includes that only an operator needs.
  std::string expand(std::string_view source, const fs::path& beside);

 private:
  std::vector<fs::path> folders_;
  std::set<fs::path> included_;
};

/// Each line as a `//` comment that nothing in the text can end early.
std::string as_comment(std::string_view text);

}  // namespace wavefuzz
