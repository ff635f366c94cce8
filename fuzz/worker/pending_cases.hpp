// The cases that have been launched, and whose verdicts are still to be reported.
#pragma once

#include <chrono>
#include <functional>

#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

struct PendingCase {
  Case c;
  Verdict verdict;  ///< Until it is judged, only what the host has seen.
  Trace trace;
  bool is_seed = false;
  bool is_postponed = false;  ///< It will be run again, and has no verdict yet.
};

class PendingCases {
 public:
  PendingCases(Evaluator& evaluator, Journal& journal)
      : evaluator_(&evaluator), journal_(&journal) {}

  /// At 1, each case is waited for. At most Journal::most_in_flight.
  std::size_t limit = 1;
  /// Called in the order of launch. The journal counts a case as judged once this has returned.
  std::function<void(const PendingCase&)> on_verdict;
  /// For a fault with several cases in flight, of which none can be judged. It must not return.
  std::function<void(const Failure&)> on_lost;

  /// The result is valid until the next call. A case that runs `alone` is waited for, and has its
  /// final verdict.
  PendingCase& launch(std::string_view text, PendingCase started, std::vector<PreparedCall> calls,
                      Effort effort, bool alone);
  void judge_if_due();
  void judge_all();

 private:
  Evaluator* evaluator_;
  Journal* journal_;
  std::vector<PendingCase> cases_;
  std::vector<PendingCase> judged_;  ///< One is freed at each launch, when the GPU has work again.
  bool defers_ = false;
  std::chrono::steady_clock::time_point first_launch_;
};

}  // namespace wavefuzz
