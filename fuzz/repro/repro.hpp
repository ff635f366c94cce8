#pragma once

#include "fuzz/oracles/verdict.hpp"
#include "fuzz/store/finding.hpp"
#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

/// What to write a reproducer of, and where to try it.
struct Reproduction {
  const Runner* runner;
  std::string device;
  const BuiltTarget* target;
  Minimization minimization;  ///< Its failure is the case's own on this target.
  Verdict verdict;
  bool pastes_all = false;  ///< Of a HIP target: a library's headers too.
};

/// For a case that has not failed, so that there is nothing to verify.
Reproducer without_failure(const Verdict& verdict);

/// The request for a case and its control.
WriteCase request_for(const Reproduction& r);

/// The lines with which a reproducer starts: what fails, and whether that was seen.
std::string opening_words(const Reproduction& r, const Reproducer& reproducer, double bytes);

const char* reproducer_name(const BuiltTarget& target);

/// Writes `folder`/repro.hip, or test_repro.py: the shortest form that is seen to fail on the
/// runner's device. Its first lines say how that went.
Reproducer write_reproducer(const Reproduction& r, const fs::path& folder);

}  // namespace wavefuzz
