// What a supervisor asks of a worker, and how the worker answers: a line of JSON for each event.
#pragma once

#include <optional>

#include "fuzz/evaluate/evaluator.hpp"
#include "fuzz/generate/pace.hpp"
#include "fuzz/protocol/events.hpp"
#include "fuzz/protocol/requests.hpp"

namespace wavefuzz {

class Job {
 public:
  /// Loads the modules that the assignment names.
  Job(Assignment assignment, Journal& journal);

  const Subject& subject() const { return assignment_.subject; }
  const Checking& checking() const { return assignment_.checking; }
  const Request& request() const { return assignment_.request; }
  Journal& journal() const { return *journal_; }
  /// In place of a target that a module registers.
  void adopt(Target target, OperatorSpec op, std::unique_ptr<Launcher> launcher);
  const Target& target() const;
  Launcher& launcher();
  const OperatorSpec& op() const;
  const OperatorSpec& operator_named(const std::string& name) const;
  /// The device is opened on first use, so that bad input is refused without it.
  Evaluator& evaluator();
  Pace pace() { return {evaluator().is_emulator(), evaluator().device_bytes()}; }

  /// The next verdict that an earlier worker gave on this request, if any is left.
  std::optional<Verdict> earlier_verdict();
  bool has_earlier_verdicts() const { return next_verdict_ < assignment_.verdicts.size(); }
  /// Tells the supervisor. It ends the process after a fault, and with `isolates` in any case.
  void report(const Verdict& verdict, bool isolates);

 private:
  Assignment assignment_;
  Journal* journal_;
  std::size_t next_verdict_ = 0;
  std::optional<Target> target_;
  std::unique_ptr<Launcher> launcher_;
  std::optional<OperatorSpec> own_op_;  ///< Where the target has changed its operator.
  std::optional<Evaluator> evaluator_;
};

void emit(const Event& event);
template <class Result>
void emit_result(const Result& result) {
  emit(event::Done{message_json(result)});
}

/// For a worker with no supervisor, whose errors go to the terminal.
void stand_alone();

/// Skips destructors, which would call a runtime that may have faulted.
[[noreturn]] void leave(int status = 0);

/// Tells the supervisor, or without one the terminal, and leaves.
[[noreturn]] void leave_with(const std::exception& error);

/// Faults are routine here, and a GPU's core file is huge.
void forbid_core_files();
/// Reads a supervisor's job, has `work` do it, and ends the process.
[[noreturn]] void serve(void (*work)(Job&));
/// Answers the job's request with one of the functions below.
void do_job(Job& job);
DeviceFacts answer(Job& job, const DescribeDevice& request);
Nothing answer(Job& job, const CheckHealth& request);
ListTargets::Result answer(Job& job, const ListTargets& request);
OperatorFacts answer(Job& job, const DescribeOperator& request);
Validate::Result answer(Job& job, const Validate& request);
Nothing answer(Job& job, const Replay& request);
Minimization answer(Job& job, const Shrink& request);
SurveyAround::Result answer(Job& job, const SurveyAround& request);
YesOrNo answer(Job& job, const LieApart& request);
YesOrNo answer(Job& job, const IsMerelySlow& request);
YesOrNo answer(Job& job, const UsesDevice& request);
ListMutants::Result answer(Job& job, const ListMutants& request);
Explain::Result answer(Job& job, const Explain& request);
WriteCase::Result answer(Job& job, const WriteCase& request);
Warm::Result answer(Job& job, const Warm& request);
/// libFuzzer never returns, so this emits its own result and ends the process.
[[noreturn]] Fuzz::Result answer(Job& job, const Fuzz& request);

/// With libFuzzer's own flags, output and artifacts.
[[noreturn]] void fuzz_plainly(Job& job, int argc, char** argv);

}  // namespace wavefuzz
