#pragma once

#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

/// Tells libFuzzer what kind of case this was and what it launched, beside the edges that it sees
/// itself. On a GPU there are no device edges, so this is most of the feedback.
void note_features(const Case& c, const Trace& trace, Status status);

/// For libFuzzer's empty first input, which must have some feature to be kept and mutated.
void note_empty_input();

}  // namespace wavefuzz
