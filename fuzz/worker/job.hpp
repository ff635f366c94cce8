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

  /// In place of a target that a module registers.
  void adopt(Target target, OperatorSpec op);

  const Target& target() const;
  const OperatorSpec& op() const;
  /// The device is opened on first use, so that bad input is refused without it.
  Evaluator& evaluator();

  /// Evaluates a case between a "trying" and a "verdict" event. It ends the process after a fault,
  /// and with `isolate` after every case.
  Verdict evaluate_aloud(const Case& c, bool isolate);

  const OperatorSpec& operator_named(const std::string& name) const;

 private:
  Json request_;
  Journal* journal_;
  std::optional<Target> target_;
  std::optional<OperatorSpec> own_op_;  ///< Where the target has changed its operator.
  std::optional<Evaluator> evaluator_;
};

void emit(std::string_view event, Json fields);

/// Skips destructors, which would call a runtime that may have faulted.
[[noreturn]] void leave(int status = 0);

/// Tells the supervisor, or without one the terminal, and leaves.
[[noreturn]] void leave_with(const std::exception& error);

/// Faults are routine here, and a GPU's core file is huge.
void forbid_core_files();
/// Reads a supervisor's job, has `work` do it, and ends the process.
[[noreturn]] void serve(void (*work)(Job&));
/// Does the one of these that the job names.
void do_job(Job& job);

void describe_device(Job& job);
void describe_targets(Job& job);
void describe_parameters(Job& job);
void validate_cases(Job& job);
void replay_cases(Job& job);
void shrink_case(Job& job);
void explain_failure(Job& job);
void write_repro_case(Job& job);
void check_health(Job& job);
void warm(Job& job);
[[noreturn]] void fuzz(Job& job);
/// With libFuzzer's own flags, output and artifacts.
[[noreturn]] void fuzz_plainly(Job& job, int argc, char** argv);

}  // namespace wavefuzz
