// libFuzzer's hooks. Its inputs are the text of case files, so its artifacts are case files too.
#pragma once

#include <deque>
#include <fstream>
#include <functional>
#include <string>

#include "fuzz/generate/agenda.hpp"
#include "fuzz/generate/refusals.hpp"
#include "fuzz/worker/case_maker.hpp"
#include "fuzz/worker/job.hpp"
#include "fuzz/worker/lookahead.hpp"
#include "fuzz/worker/pending_cases.hpp"
#include "fuzz/worker/postponed_cases.hpp"
#include "fuzz/worker/thresholds.hpp"

namespace wavefuzz {

class Fuzzer {
 public:
  /// A timed one measures what cases cost, and so may choose others on another machine.
  Fuzzer(Job& job, int spare_cores, bool is_timed = false);

  std::deque<std::string> seeds;  ///< Given to libFuzzer in place of its first mutations.
  std::vector<Cause> known;       ///< Bugs to steer away from.
  Effort effort = Effort::fuzzing;
  /// So many of the first seeds are the user's own, and get more effort.
  std::size_t given_left = 0;
  PendingCases pending;
  Refusals refusals;
  std::function<void(const Error&)> on_invalid;
  std::ofstream record;  ///< If it is open, it gets a line for each case before that runs.

  void plan_around(const Case& example);
  [[noreturn]] void run(std::vector<std::string> arguments);

  std::size_t mutate(std::string_view parent, std::string_view other, std::span<char> to, Rng rng);
  bool test(std::string_view text);  ///< False keeps the input out of the corpus.

 private:
  Pace present_pace() const;
  Lessons lessons(const Pace& pace) const;
  FuzzInput next_input(std::string_view parent, std::string_view other, bool may_be_large,
                       Rng& rng);
  std::optional<FuzzInput> from_agenda(Rng& rng);
  std::optional<FuzzInput> from_repeats(Rng& rng);
  bool seeks_thresholds() const;
  std::optional<FuzzInput> from_thresholds(Rng& rng);
  bool gains_from_repeats() const;
  void plan_repeats(std::vector<Case> cases);  ///< They come before those planned earlier.
  void generate_ahead(std::string_view parent, std::string_view other, Rng rng);
  FuzzInput within_compiling_limits(FuzzInput input);
  void account_for(const PendingCase& started, const FuzzInput& input, double compiling);

  Job* job_;
  const OperatorSpec* op_;
  bool is_timed_;
  double paced_until_;  ///< The time up to which the pace has been told.
  Pace pace_;
  std::int64_t small_cases_ = 0;
  Agenda agenda_;
  /// For each recipe, how many more of its calls were mostly ill-posed than were not.
  std::array<int, recipe_names.size()> ill_posed_{};
  std::set<const void*> kernels_;   ///< Those that the agenda has been told of.
  std::deque<Case> repeats_;        ///< Cases that reached new code, each with other data.
  std::deque<Case> first_repeats_;  ///< Those of the examples.
  Thresholds thresholds_;
  Frontier frontier_;
  Compilations compilations_;
  CaseMaker maker_;
  PostponedCases postponed_;
  int dropped_ = 0;     ///< Inputs in a row that would have had to wait for a compiler.
  bool waits_ = false;  ///< The last input is to wait for its kernel.
  FuzzInput last_;
  std::int64_t inputs_ = 0;  ///< Given to libFuzzer so far.
  std::optional<Lookahead<FuzzInput>> ahead_;
  std::deque<std::int64_t> large_inputs_;  ///< The numbers of those ahead that may be large.
};

}  // namespace wavefuzz
