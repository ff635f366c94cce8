// What a supervisor asks of a worker, and how the worker answers: a line of JSON for each event.
#pragma once

#include <optional>

#include "fuzz/worker/evaluator.hpp"

namespace wavefuzz {

class Job {
 public:
  /// Loads the modules that `request` names.
  Job(Json request, Journal& journal);

  const Json& request() const { return request_; }
  Journal& journal() const { return *journal_; }

  const Target& target() const;
  const OperatorSpec& op() const;
  /// The device is opened on first use, so that bad input is refused without it.
  Evaluator& evaluator();

  /// Evaluates a case between a "trying" and a "verdict" event. It ends the process after a fault,
  /// and after every case of a target that may keep state.
  Verdict evaluate_aloud(const Case& c);

  const OperatorSpec& operator_named(const std::string& name) const;

 private:
  Json request_;
  Journal* journal_;
  std::optional<Target> target_;
  std::optional<Evaluator> evaluator_;
};

void emit(std::string_view event, Json fields);

/// Skips destructors, which would call a runtime that may have faulted.
[[noreturn]] void leave(int status = 0);

/// Tells the supervisor, or without one the terminal, and leaves.
[[noreturn]] void leave_with(const std::exception& error);

void describe_device(Job& job);
void describe_targets(Job& job);
void validate_cases(Job& job);
void replay_cases(Job& job);
void shrink_case(Job& job);
void explain_failure(Job& job);
void write_repro_case(Job& job);
void check_health(Job& job);
[[noreturn]] void fuzz(Job& job);
/// With libFuzzer's own flags, output and artifacts.
[[noreturn]] void fuzz_plainly(Job& job, int argc, char** argv);

}  // namespace wavefuzz
