// Makes the fuzzer's next case. It changes nothing, so it may run on any thread.
#pragma once

#include <bitset>
#include <string>

#include "fuzz/base/error.hpp"
#include "fuzz/data/prepare.hpp"
#include "fuzz/generate/compilations.hpp"
#include "fuzz/generate/generator.hpp"
#include "fuzz/shrink/cause.hpp"

namespace wavefuzz {

/// An input for libFuzzer, with whatever has been worked out already for when it comes back.
struct FuzzInput {
  std::string text;
  std::optional<Case> c{};
  std::vector<PreparedCall> calls{};
  bool is_seed = false;
  bool is_grown = false;
  bool is_repeat = false;
  bool is_probe = false;  ///< Of the search for thresholds.
  bool may_be_large = false;
  int postponements = 0;  ///< How often it has had to wait for a kernel.
};

/// What the fuzzer had learned when it asked for a case. Each request has its own copy.
struct Lessons {
  Pace pace;
  std::int64_t earlier_inputs = 0;
  std::vector<Condition> refused{};
  std::bitset<recipe_names.size()> ill_posed{};  ///< The recipes that spoil most outputs.
  bool may_compile = true;
};

class CaseMaker {
 public:
  /// `known` are bugs to steer away from.
  CaseMaker(const OperatorSpec& op, const Target& target, const std::vector<Cause>& known,
            const Compilations& compilations)
      : op_(&op), target_(&target), known_(&known), compilations_(&compilations) {}

  /// A blank input if no case would do.
  FuzzInput make(std::string_view parent, std::string_view other, const Lessons& lessons, Rng rng,
                 std::optional<Growth> growth = {}) const;

  /// As `make`, with several tries at a large case.
  FuzzInput make_large(std::string_view parent, std::string_view other, const Lessons& lessons,
                       Rng rng) const;

  /// Nothing if the text is blank, or is no valid case.
  std::optional<Case> parse(std::string_view text,
                            const std::function<void(const Error&)>& on_invalid = {}) const;

 private:
  void steer(Case& c, const Lessons& lessons, Rng& rng) const;

  const OperatorSpec* op_;
  const Target* target_;
  const std::vector<Cause>* known_;
  const Compilations* compilations_;
};

inline bool is_blank(std::string_view text) { return text.find_first_not_of('\n') == text.npos; }

}  // namespace wavefuzz
