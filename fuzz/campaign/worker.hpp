// The supervisor's end of a worker.
#pragma once

#include <functional>
#include <memory>

#include "fuzz/campaign/device.hpp"
#include "fuzz/campaign/python_server.hpp"
#include "fuzz/core/journal.hpp"
#include "fuzz/core/verdict.hpp"

namespace wavefuzz {

class Worker {
 public:
  Worker(const Seat& seat, Json request);

  /// The next event, or nothing once the worker has ended or stalled. An "error" event is thrown.
  std::optional<Json> next();

  /// Once it has ended without a result: the verdict on the case that it was running. Throws where
  /// the target is not to blame. Nothing if it was killed from outside.
  std::optional<Verdict> post_mortem();

  /// Kills it, if it still runs.
  void stop() {
    process_.reset();
    forked_.reset();
  }

  const Journal& journal() const { return *journal_; }

  std::function<void(std::string_view)> on_output_line;
  std::function<void()> on_tick;  ///< Called many times a second while `next` waits.

 private:
  void read_output();
  /// As from waitpid, once it has ended.
  std::optional<int> status() { return forked_ ? forked_->status() : process_->status(); }

  /// How long it may be silent in its present stage.
  double patience() const;

  double patience_, compile_patience_, own_patience_;
  Descriptor shared_;
  std::unique_ptr<Journal, void (*)(Journal*)> journal_;
  Pipe events_, output_;
  std::optional<Process> process_;
  std::optional<ForkedWorker> forked_;  ///< In its place, for a Python target.
  std::string event_text_, output_text_, last_output_;
  bool events_open_ = true, output_open_ = true, stalled_ = false;
};

Command worker_command(const Seat& seat);

/// Oldest first, up to and with the case of number `last`, which must have been in flight.
std::vector<Json> remembered_cases(const Journal& journal, std::uint64_t last);

/// Runs a job, through as many workers as it takes, and returns its result with
/// "verdicts" added. `on_verdict` may change the request for the workers to come, and returns false
/// to restart this one.
Json ask(const Seat& seat, Json request,
         const std::function<bool(const Verdict&, Json& request)>& on_verdict = {});

}  // namespace wavefuzz
