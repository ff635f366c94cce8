// On the emulator, some cases that pass run a third time, under the checkers that cost time.
#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

/// Whether the case has taken an edge of device code that no third run has.
bool Evaluator::took_unchecked_edge() {
  if (counters_.empty() || launcher_->compiles_as_it_goes()) counters_ = edge_counters();
  checked_edges_.resize(counters_.size());
  bool took = false;
  for (std::size_t i = 0; i < counters_.size(); ++i) {
    if (*counters_[i].counter == 0 || checked_edges_[i]) continue;
    took = checked_edges_[i] = true;
  }
  return took;
}

bool Evaluator::is_third_run_due() {
  constexpr std::uint64_t one_case_in = 16;
  if (!makes_third_runs || !is_emulator() || trace_.is_large()) return false;
  trace_.took_new_edge = took_unchecked_edge();
  // Only generated cases are so many that a share of them must do.
  return could_add_checkers_ &&
         (trace_.took_new_edge || effort_ != Effort::fuzzing || passes_++ % one_case_in == 0);
}

/// If it passes, it leaves no mark on the trace, so feedback and pacing stay as they were.
Verdict Evaluator::run_with_all_checkers(Verdict so_far) {
  const std::size_t runs = trace_.evidence.size(), launches = trace_.launches.size();
  const double seconds = trace_.emulated_seconds;
  backend_->add_all_checkers(true);
  Verdict verdict = run_sequence(0);
  backend_->add_all_checkers(false);
  if (verdict.failed()) return verdict;
  while (trace_.evidence.size() > runs) trace_.evidence.pop_back();
  trace_.launches.resize(launches);
  trace_.emulated_seconds = seconds;
  return so_far;
}

}  // namespace wavefuzz
