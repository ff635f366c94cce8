// The files that a build has read.
#pragma once

#include "fuzz/campaign/process.hpp"
#include "fuzz/campaign/scratch.hpp"

namespace wavefuzz {

/// The prerequisites in a Makefile rule, as compilers and linkers write it.
std::vector<std::string> prerequisites(const std::string& rule);

/// Clang compiles a source once for each chip and once for the host, and -MD lists only the headers
/// of the last. This learns the headers of every pass. nvcc needs no help, and gives it none.
class HeadersRead {
 public:
  /// Has `compiler` report to this object.
  explicit HeadersRead(Command& compiler);

  /// Once it has ended: adds them to the rule in the file that -MF named, if it named one.
  void complete_rule() const;

 private:
  fs::path rule_;
  std::optional<Scratch> scratch_;
};

}  // namespace wavefuzz
