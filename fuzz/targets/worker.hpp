// The supervisor's end of a worker.
#pragma once

#include <functional>
#include <memory>

#include "fuzz/protocol/events.hpp"
#include "fuzz/protocol/journal.hpp"
#include "fuzz/protocol/requests.hpp"
#include "fuzz/targets/device.hpp"
#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

/// A stop was requested during a call that had taken long already, and did not end soon after.
struct StuckCall : Interrupted {
  std::vector<Json> cases{};  ///< Those that had no verdict. On a GPU there may be several.
  double seconds = 0;
};

class Worker {
 public:
  /// `verdicts` are those that earlier workers gave on the same request.
  Worker(const Runner& runner, const BuiltTarget& target, const Request& request,
         const std::vector<Verdict>& verdicts = {});

  /// The next event, or nothing once the worker has ended or stalled. Its errors are thrown.
  std::optional<Event> next();

  /// Once it has ended without a result: the verdict on the case that it was running. Throws where
  /// the target is not to blame. Nothing if it was killed from outside.
  std::optional<Verdict> post_mortem();

  /// Kills it, if it still runs.
  void stop() { process_.reset(); }

  bool has_unread_events() const { return !event_text_.empty(); }
  const Journal& journal() const { return *journal_; }

  std::function<void(std::string_view)> on_output_line;
  std::function<void()> on_tick;  ///< Called many times a second while `next` waits.
  bool is_stuck_compiling() const {
    return stalled_ && journal_->stage == Journal::Stage::compiling;
  }

 private:
  void read_output();
  bool has_ended(int polls_since_exit);
  /// Waits a moment for news, and keeps the clocks.
  void poll();
  /// The case in hand gets a moment to end, so that its verdict is not lost.
  void obey_stop();
  std::optional<int> status() { return process_->status(); }

  /// How long it may be silent in its present stage.
  double patience() const;

  double patience_, compile_patience_, own_patience_;
  Descriptor shared_;
  std::unique_ptr<Journal, void (*)(Journal*)> journal_;
  Pipe events_, output_;
  std::unique_ptr<Child> process_;
  std::string event_text_, output_text_, last_output_;
  std::uint64_t beat_ = 0, recorded_ = 0;
  double then_ = seconds_now();
  double quiet_seconds_ = 0;   ///< Since the last sign of life.
  double target_seconds_ = 0;  ///< That the latest case has spent in the target.
  struct Stopping {
    double since;
    std::uint64_t recorded;
    bool is_final = false;
  };
  std::optional<Stopping> stopping_;
  bool events_open_ = true, output_open_ = true, stalled_ = false;
};

Command worker_command(const Runner& runner);

/// Oldest first, up to and with the case of number `last`, which must have been in flight.
std::vector<Json> remembered_cases(const Journal& journal, std::uint64_t last);

/// How a worker's turn of fuzzing ended. With neither a result nor a failure, it was killed.
struct FuzzEnding {
  std::optional<Fuzz::Result> result{};
  std::optional<Verdict> failure{};  ///< One that no known cause was seen to explain.
  bool died = false;                 ///< Of that failure, which it therefore has not counted.
};

/// Passes on a fuzzing worker's events until it ends. `ending` is valid even if this throws.
/// A stuck compiler is an error only for a target that has passed nothing, in this turn or
/// `before`.
void follow_fuzzing(Worker& worker, FuzzEnding& ending,
                    const std::function<void(const Event&)>& on_event, Counts before = {});

/// Gets each verdict and its number. It may change the request for the workers to come, and returns
/// false to have a new one start.
template <class AnyRequest>
using OnVerdict = std::function<bool(const Verdict&, std::size_t number, AnyRequest&)>;

Json ask_any(const Runner& runner, const BuiltTarget& target, Request request,
             const OnVerdict<Request>& on_verdict);

/// Has a request answered, through as many workers as it takes.
template <class AnyRequest>
typename AnyRequest::Result ask(
    const Runner& runner, const BuiltTarget& target, AnyRequest request,
    const OnVerdict<std::type_identity_t<AnyRequest>>& on_verdict = {}) {
  const auto pass_on = [&](const Verdict& verdict, std::size_t number, Request& any) {
    return !on_verdict || on_verdict(verdict, number, std::get<AnyRequest>(any));
  };
  return message_from<typename AnyRequest::Result>(
      ask_any(runner, target, std::move(request), pass_on));
}

/// As `ask`, but after `most_seconds` the search settles for what it has, or goes on to its
/// second part.
template <std::derived_from<Searching> AnySearch>
typename AnySearch::Result search(const Runner& runner, const BuiltTarget& target,
                                  AnySearch request, double most_seconds) {
  std::optional<double> deadline;  // Starting a worker and compiling do not count.
  return ask(runner, target, std::move(request),
             [&](const Verdict&, std::size_t number, AnySearch& next) {
               if (!deadline) deadline = seconds_now() + most_seconds;
               // Where the first cases are slow to compile, too few would be tried to learn
               // anything.
               const double overtime = number < 24 ? 16 : 0;
               if (seconds_now() < *deadline + overtime) return true;
               const bool goes_on =
                   AnySearch::has_two_parts && next.most_at_first == Searching::usual_evaluations;
               (goes_on ? next.most_at_first : next.most_evaluations) = number + 1;
               deadline = seconds_now() + std::min(most_seconds, 20.0);
               return false;
             });
}

}  // namespace wavefuzz
