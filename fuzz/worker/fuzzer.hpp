// libFuzzer's hooks. Its inputs are the text of case files, so its artifacts are case files too.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "fuzz/core/cause.hpp"
#include "fuzz/core/generator.hpp"
#include "fuzz/worker/compilations.hpp"
#include "fuzz/worker/flights.hpp"
#include "fuzz/worker/job.hpp"
#include "fuzz/worker/lookahead.hpp"

namespace wavefuzz {

class Fuzzer {
 public:
  Fuzzer(Job& job, int reference_threads);

  std::deque<std::string> seeds;  ///< Given to libFuzzer in place of its first mutations.
  std::vector<Cause> known;       ///< Bugs to steer away from.
  Effort effort = Effort::fuzzing;
  std::size_t given_left =
      0;  ///< So many of the first seeds are the user's own, and get more effort.
  Flights flights;
  std::function<void(const Error&)> on_invalid;

  [[noreturn]] void run(std::vector<std::string> arguments);

  std::size_t mutate(std::string_view parent, std::string_view other, std::span<char> to, Rng rng);
  bool test(std::string_view text);  ///< False keeps the input out of the corpus.

 private:
  /// An input for libFuzzer, with whatever has been worked out already for when it comes back.
  struct Input {
    std::string text;
    std::optional<Case> c{};
    std::vector<PreparedCall> calls{};
    bool is_seed = false;
    bool is_grown = false;
    bool may_be_large = false;
  };

  std::optional<Case> parse(std::string_view text) const;
  Input generate(std::string_view parent, std::string_view other, std::int64_t earlier_inputs,
                 const Pace& pace, Rng rng, std::optional<Growth> growth = {}) const;
  void generate_ahead(std::string_view parent, std::string_view other, Rng rng);

  Job* job_;
  const OperatorSpec* op_;
  Pace pace_;
  Frontier frontier_;
  Compilations compilations_;
  Input last_;
  std::int64_t inputs_ = 0;  ///< Given to libFuzzer so far.
  std::optional<Lookahead<Input>> ahead_;
  std::optional<std::int64_t> large_input_;  ///< The number of the one ahead that may be large.
};

}  // namespace wavefuzz
