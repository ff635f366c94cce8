// Trying a finding again, away from the worker that caught it.
#pragma once

#include "fuzz/campaign/finding.hpp"

namespace wavefuzz {

struct Confirmed {
  Json c;
  Verdict verdict;
};

/// A case that fails in a fresh process: the finding's own, or else that after the calls of
/// `earlier`, which a target's statics may have needed. It counts its attempts in the finding.
std::optional<Confirmed> confirm(const Seat& seat, const BuiltTarget& target,
                                 const std::vector<Json>& earlier, Finding& finding);

/// Adds what a minimized finding shows when it is repeated, and on the emulator.
void examine(const Seat& seat, const BuiltTarget& target, Finding& finding);

/// Whether the case as found and as minimized both pass now.
bool is_mended(const Seat& seat, const BuiltTarget& target, const Finding& finding);

/// Whether its nearest passing case now fails in the same way.
bool has_spread(const Seat& seat, const BuiltTarget& target, const Finding& finding);

}  // namespace wavefuzz
