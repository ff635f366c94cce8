// Fuzzing, replay and shrinking all judge a case here.
#pragma once

#include "fuzz/data/prepare.hpp"
#include "fuzz/device/interpose.hpp"
#include "fuzz/device/memory.hpp"
#include "fuzz/evaluate/launcher.hpp"
#include "fuzz/oracles/checking.hpp"
#include "fuzz/protocol/journal.hpp"
#include "fuzz/protocol/timing.hpp"
#include "fuzz/shrink/endless.hpp"

namespace wavefuzz {

/// What an evaluation did, for its verdict, feedback and pacing. It may be moved, but not copied.
struct Trace {
  std::vector<PreparedCall> calls{};
  std::vector<Evidence> evidence{};  ///< It points into `calls`.
  std::vector<Launch> launches{};
  std::size_t transfers = 0;  ///< How often the target had the device set or copy its own memory.
  double emulated_seconds = 0;
  bool took_new_edge = false;  ///< Of device code. Only the emulator can tell.

  /// How often the target has given the device something to do.
  std::size_t device_work() const { return launches.size() + transfers; }
  bool is_large() const;  ///< Than the generator's small cases.
  bool is_huge() const;   ///< A tensor has over 2^31 elements.
};

/// Thrown by a launch that knows how its target has failed.
struct Rejected : std::exception {
  explicit Rejected(Failure failure) : failure(std::move(failure)) {}
  Failure failure;
};

class Evaluator final : private Watcher {
 public:
  /// Opens the device.
  Evaluator(Target target, Launcher& launcher, Journal& journal, const Checking& checking);

  /// Called when the target returns, while the tensors of its call are still there.
  std::function<void(Call&)> after_launch;

  /// Off in searches around a finding, which must not stray to a failure of another kind.
  bool makes_third_runs = false;

  /// After a verdict of kind "fault" the device is lost, and the process must end.
  /// `calls` may hold the case prepared already.
  Verdict evaluate(const Case& c, Effort effort, std::vector<PreparedCall> calls = {});

  /// As `evaluate`, but a GPU may still be at work, and the verdict is only the host's. The trace
  /// must be kept until `settle`, after which its evidence is complete.
  Verdict start(const Case& c, std::vector<PreparedCall> calls);
  /// Waits for the cases that were started. Returns a fault, which any of them may have caused.
  std::optional<Failure> settle();

  /// Once a target is known to be imprecise, only its mismatches are worth looking for.
  void allow_imprecision() { leniency_.precision = Precision::bf16; }
  const Leniency& leniency() const { return leniency_; }

  /// For shrinking a hang, where a call that overruns is all but sure to be endless.
  void expect_hangs() { first_steps_ = first_workgroup_steps / 5; }

  const Trace& trace() const { return trace_; }
  Trace take_trace() { return std::move(trace_); }
  Stopwatch& stopwatch() { return stopwatch_; }
  const Target& target() const { return target_; }
  bool is_emulator() const { return backend_->is_emulator(); }
  std::vector<EdgeCounter> edge_counters() const { return backend_->edge_counters(); }
  double device_bytes() const { return static_cast<double>(pool_.limit()); }

 private:
  Verdict run_case(const Case& c, std::vector<PreparedCall> calls);
  Verdict run_twice(const Case& c, std::vector<PreparedCall> calls);
  Verdict run_sequence(int run);
  Budget present_budget(const Plan& plan) const;
  Evidence observe_call(std::size_t index, int run, std::shared_ptr<void>& state);
  void run_call(Evidence& evidence, std::shared_ptr<void>& state);
  std::optional<Failure> launch(Call& call);
  bool keeps_to_default_stream() const;

  // third_run.cpp
  bool took_unchecked_edge();
  bool is_third_run_due();
  Verdict run_with_all_checkers(Verdict so_far);

  // accuracy.cpp
  Verdict examine_error(const Case& c, Verdict verdict);
  Verdict judge_again(const Case& c, const Verdict& failed, const Leniency& leniency);

  // property.cpp
  void apply_check(Evidence& evidence);

  // overrun.cpp
  Verdict examine_overrun(const Case& c, Verdict verdict);
  Cost cost_of(const Case& c, int run, double limit);

  bool on_launch(const Launch& launch) override;
  void on_launch_failed(const Launch& launch) override;
  void on_error_read() override { unread_error_ = hipSuccess; }
  void on_transfer() override { ++trace_.transfers; }
  void* on_malloc(std::size_t bytes) override;
  bool on_free(void* data) override;
  bool gave_out(const void* data) override;

  Target target_;
  Launcher* launcher_;
  Journal* journal_;
  std::unique_ptr<Backend> backend_;
  Pool pool_;
  Memory memory_;
  Trace trace_;
  Stopwatch stopwatch_;
  Effort effort_ = Effort::fuzzing;
  bool defers_ = false;  ///< The present case came by `start`.
  bool has_seen_launch_ = false;
  /// Of a failed launch. HIP 6 forgets its last error at the next call that succeeds.
  hipError_t unread_error_ = hipSuccess;
  std::string geometry_error_;
  std::optional<Refusal> refusal_;
  std::size_t work_at_refusal_ = 0;

  Leniency leniency_;  ///< Of the first try at each case.

  bool could_add_checkers_ = false;
  std::vector<EdgeCounter> counters_;
  std::vector<bool> checked_edges_;
  std::uint64_t passes_ = 0;

  /// On the emulator: how long calls may take, against what the effort allows.
  enum class Attempt : std::uint8_t { first, probe, full };
  Attempt attempt_ = Attempt::first;
  double probe_steps_ = 0;
  double emulated_seconds_ = 0, probing_seconds_ = 0;
  std::uint64_t first_steps_ = first_workgroup_steps;
};

}  // namespace wavefuzz
