#pragma once

#include "fuzz/targets/targets.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {

struct Reproducer {
  bool verified = false;
  std::string note{};  ///< What it printed when it was seen to fail, or why it was not.
  std::vector<std::string> build{};  ///< The command that builds repro.hip, in its folder.
};
WAVEFUZZ_JSON_FIELDS(Reproducer, verified, note, build)

/// For a case that has not failed, so that there is nothing to verify.
Reproducer without_failure(const Verdict& verdict);

/// The one that a finding's folder holds, and what to type to run one.
fs::path reproducer_file(const fs::path& folder);
std::string reproducer_command(const fs::path& file, const Reproducer& reproducer);

/// Writes `folder`/repro.hip, or test_repro.py, after building it for the seat's device and trying
/// it there. Its first lines say how that went. `verdict` is the case's own on this target.
Reproducer write_reproducer(const Seat& seat, const std::string& device, const BuiltTarget& target,
                            const Json& c, const Verdict& verdict, const fs::path& folder);

}  // namespace wavefuzz
