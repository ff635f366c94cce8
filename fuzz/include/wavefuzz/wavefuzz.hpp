// All that an operator or a target includes. Names in wavefuzz::detail may change in any release.
#pragma once

#include "wavefuzz/call.hpp"
#include "wavefuzz/operator.hpp"

namespace wf = wavefuzz;  // NOLINT(misc-unused-alias-decls)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are the names being declared.

/// Defines an operator. The block fills in `op`, a wf::Operator.
#define WAVEFUZZ_OPERATOR(name, op)                                         \
  static void wavefuzz_operator_##name(wavefuzz::Operator&);                \
  [[maybe_unused]] static const bool wavefuzz_has_operator_##name =         \
      wavefuzz::detail::register_operator(#name, wavefuzz_operator_##name); \
  static void wavefuzz_operator_##name(wavefuzz::Operator& op)

/// Defines a target. The block launches the kernels for `call`, a wf::Call, and need not wait.
/// Reproducers quote it and the rest of its file, where the only names of wavefuzz's that work are
/// wf::Call, wf::Tuner, wf::Params and wf::Arguments.
#define WAVEFUZZ_TARGET(operator_name, name, call)                                      \
  static void wavefuzz_target_##name(wavefuzz::Call&);                                  \
  [[maybe_unused]] static const bool wavefuzz_has_target_##name =                       \
      wavefuzz::detail::register_target(#operator_name, #name, wavefuzz_target_##name); \
  static void wavefuzz_target_##name(wavefuzz::Call& call)

/// Gives a target a tuner. The block offers configurations to `tuner`, a wf::Tuner.
#define WAVEFUZZ_TUNER(name, tuner)                                   \
  static void wavefuzz_tuner_##name(wavefuzz::Tuner&);                \
  [[maybe_unused]] static const bool wavefuzz_has_tuner_##name =      \
      wavefuzz::detail::register_tuner(#name, wavefuzz_tuner_##name); \
  static void wavefuzz_tuner_##name(wavefuzz::Tuner& tuner)

/// Narrows the operator's parameters to those that a target supports, through `rules`, a wf::Rules.
#define WAVEFUZZ_RULES(name, rules)                                   \
  static void wavefuzz_rules_##name(wavefuzz::Rules&);                \
  [[maybe_unused]] static const bool wavefuzz_has_rules_##name =      \
      wavefuzz::detail::register_rules(#name, wavefuzz_rules_##name); \
  static void wavefuzz_rules_##name(wavefuzz::Rules& rules)

// NOLINTEND(bugprone-macro-parentheses)
