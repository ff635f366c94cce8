// libFuzzer's hooks. Its inputs are the text of case files, so its artifacts are case files too.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "fuzz/core/cause.hpp"
#include "fuzz/core/generator.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz {

class Fuzzer {
 public:
  explicit Fuzzer(Job& job);

  std::deque<std::string> seeds;  ///< Given to libFuzzer in place of its first mutations.
  std::vector<Cause> known;       ///< Bugs to steer away from.
  Effort effort = Effort::fuzzing;
  std::function<void(const Case&, const Verdict&, bool is_seed)> on_verdict;
  std::function<void(const Error&)> on_invalid;

  [[noreturn]] void run(std::vector<std::string> arguments);

  std::size_t mutate(std::string_view parent, std::string_view other, std::span<char> to, Rng rng);
  bool test(std::string_view text);  ///< False keeps the input out of the corpus.

 private:
  std::optional<Case> parse(std::string_view text) const;

  Job* job_;
  Pace pace_;
  Generator generator_;
  std::string last_text_;  ///< What libFuzzer hands back next, so that it need not be parsed.
  std::optional<Case> last_case_;
  bool last_is_seed_ = false;
};

}  // namespace wavefuzz
