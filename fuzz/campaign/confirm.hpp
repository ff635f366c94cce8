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

/// Whether the target now gives the right answer, on the device and under the finding's own
/// checkers, both to the case as minimized and to the case as found.
bool is_mended(Seat seat, const BuiltTarget& target, const Finding& finding);

/// Whether two findings that look alike are one bug. It may run cases between the two.
bool are_one_bug(const Seat& seat, const BuiltTarget& target, const Finding& earlier,
                 const Finding& later);

/// The first of the cases that passed when a finding was seen, and that now fails as it does.
std::optional<Confirmed> first_regression(const Seat& seat, const BuiltTarget& target,
                                          const Finding& finding);

}  // namespace wavefuzz
