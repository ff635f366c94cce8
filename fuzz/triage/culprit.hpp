// Which of a worker's cases failed, where several were in flight.
#pragma once

#include "fuzz/oracles/verdict.hpp"
#include "fuzz/protocol/journal.hpp"
#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

struct Culprit {
  std::uint64_t number;  ///< In the journal.
  Verdict verdict;
  bool is_traced = true;  ///< If not, it is merely the last that was launched.
};

/// For a worker that ended with `verdict` before it could judge the cases in flight. If there were
/// several, another worker runs them one at a time.
Culprit trace_culprit(const Runner& runner, const BuiltTarget& target, const Journal& journal,
                      Verdict verdict);

/// libFuzzer keeps a case for its features at launch. This removes those that were never passed.
void drop_unjudged(const fs::path& kept, const Journal& journal);

}  // namespace wavefuzz
