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

/// The same text with comments and literals blanked out, so that their braces do not count.
std::string code_only(std::string_view source);

/// What the first call of `function` has between its parentheses. Empty if there is none.
std::string argument_of(std::string_view source, const std::string& function);

std::vector<MacroBlock> find_blocks(std::string_view source);

/// Drops the functions that help to declare an operator. A reproducer lacks the types they take.
std::string without_operator_helpers(std::string source);

/// Joins files into one, by putting each include that it can find in place the first time that it
/// appears.
class Amalgam {
 public:
  /// Includes are looked for beside the file, then in `folders`. A file outside the folders `own`
  /// stays an include.
  explicit Amalgam(std::vector<fs::path> folders, std::vector<fs::path> own = {"/"})
      : folders_(std::move(folders)), own_(std::move(own)) {}

  std::string include(const std::string& name, const fs::path& beside = {});
  /// Drops the includes that only an operator needs.
  std::string expand(std::string_view source, const fs::path& beside);

 private:
  std::vector<fs::path> folders_, own_;
  std::set<fs::path> included_;
};

/// Each line as a `//` comment that nothing in the text can end early.
std::string as_comment(std::string_view text);

}  // namespace wavefuzz
