#include "fuzz/targets/worker.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace wavefuzz {
namespace {

constexpr int most_kills_in_a_row = 20;

Descriptor memory_file(std::string_view contents, std::size_t size) {
  Descriptor file(memfd_create("wavefuzz", MFD_CLOEXEC));
  if (file.get() < 0 || ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
      pwrite(file.get(), contents.data(), contents.size(), 0) != std::ssize(contents)) {
    throw machine_error("cannot share memory with a worker: {}", std::strerror(errno));
  }
  return file;
}

Journal* map_journal(const Descriptor& file) {
  void* memory = mmap(nullptr, sizeof(Journal), PROT_READ, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw machine_error("cannot map a journal: {}", std::strerror(errno));
  return static_cast<Journal*>(memory);
}

/// The emulator bounds its kernels itself, and may take long over one that is right.
double patience_for(const Runner& runner, const Request& request) {
  const auto effort_of = [](const auto& any) {
    if constexpr (requires { any.effort; }) return any.effort;
    return Effort::fuzzing;
  };
  const Effort effort = std::visit(effort_of, request);
  if (runner.platform != Platform::emulator || effort == Effort::fuzzing)
    return runner.hang_seconds;
  return runner.hang_seconds * (effort == Effort::shrinking ? 4 : 20);
}

std::optional<std::string> take_line(std::string& text) {
  const std::size_t end = text.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = text.substr(0, end);
  text.erase(0, end + 1);
  return line;
}

bool is_from_libfuzzer(std::string_view line) {
  return line.starts_with('#') || line.starts_with("INFO: ") ||
         line.starts_with("WARNING: Failed to find function");
}

Verdict slow_to_compile() { return skipped(Limit::none, "its kernel takes long to compile"); }

/// A search can do without a candidate whose kernel takes long to compile, as an unrolled one may.
bool may_skip_cases(const Request& request) {
  return std::holds_alternative<Shrink>(request) || std::holds_alternative<SurveyAround>(request);
}

}  // namespace

Command worker_command(const Runner& runner) {
  Command command{{(library_folder(runner.platform) / "worker").string()},
                  visible_devices(runner.platform, runner.gpu)};
  command.environment["HSA_DISABLE_COREDUMP_ON_EXCEPTION"] = "1";
  command.environment["WAVEFUZZ_PLAIN_JOB"] = std::nullopt;
#ifndef WAVEFUZZ_BENCHMARK_SWITCHES
  command.environment["HIPEMU_MUTANT"] = std::nullopt;
#endif
  command.environment["WAVEFUZZ_MUTANT"] = std::nullopt;
  if (!runner.mutant.empty())
    command.environment[runner.mutant.ends_with(".co") ? "HIPEMU_MUTANT" : "WAVEFUZZ_MUTANT"] =
        runner.mutant;
  return command;
}

Worker::Worker(const Runner& runner, const BuiltTarget& target, const Request& request,
               const std::vector<Verdict>& verdicts)
    : patience_(patience_for(runner, request)),
      compile_patience_(may_skip_cases(request) ? std::min(runner.compile_seconds, 30.0)
                                                : runner.compile_seconds),
      own_patience_(std::holds_alternative<CheckHealth>(request) ? std::max(patience_, 10.0)
                                                                 : std::max(patience_, 300.0)),
      shared_(memory_file("", sizeof(Journal))),
      journal_(map_journal(shared_), [](Journal* journal) { munmap(journal, sizeof *journal); }) {
  const std::string text = dump(Assignment{target.subject(), runner.checking, request, verdicts});
  const Descriptor input = memory_file(text, text.size());
  const int output = output_.write_end.get();
  const std::vector descriptors{input.get(), output, output, events_.write_end.get(),
                                shared_.get()};
  process_ = target.code->start(worker_command(runner), descriptors);
  events_.write_end = Descriptor();
  output_.write_end = Descriptor();
}

void Worker::read_output() {
  constexpr std::size_t most_kept = 2000;
  output_open_ = output_.drain(output_text_);
  if (!output_open_ || output_text_.size() > 1 << 16) output_text_ += '\n';
  while (const std::optional<std::string> line = take_line(output_text_)) {
    if (on_output_line) on_output_line(*line);
    if (!line->empty() && !is_from_libfuzzer(*line)) last_output_ += "\n" + *line;
  }
  if (last_output_.size() > most_kept)
    last_output_.replace(0, last_output_.size() - most_kept, "\n...");
}

double Worker::patience() const {
  if (journal_->stage == Journal::Stage::compiling) return compile_patience_;
  if (journal_->stage != Journal::Stage::target) return own_patience_;
  return journal_->warming ? std::max(patience_, compile_patience_) : patience_;
}

/// A child of the target's may hold the pipes open after the worker has gone.
bool Worker::has_ended(int polls_since_exit) {
  return status() &&
         (polls_since_exit > 1000 || (!events_open_ && (!output_open_ || polls_since_exit > 20)));
}

void Worker::poll() {
  std::vector<const Pipe*> open;
  if (events_open_) open.push_back(&events_);
  if (output_open_) open.push_back(&output_);
  try {
    wait_for_input(open);
  } catch (const Interrupted&) {
    obey_stop();
  }
  events_open_ = events_.drain(event_text_);
  if (on_tick) on_tick();

  // Time for which the whole job was suspended does not count.
  const double now = seconds_now(), step = std::min(now - std::exchange(then_, now), 0.2);
  const std::uint64_t beat = journal_->beat, recorded = journal_->recorded;
  quiet_seconds_ = std::exchange(beat_, beat) == beat ? quiet_seconds_ + step : 0;
  if (journal_->stage == Journal::Stage::target && !journal_->warming) target_seconds_ += step;
  if (std::exchange(recorded_, recorded) != recorded) target_seconds_ = 0;
}

void Worker::obey_stop() {
  constexpr double stuck_seconds = 3;
  if (!stopping_) stopping_ = {seconds_now(), journal_->recorded};
  if (stopping_->is_final) throw Interrupted{};
  const bool is_unjudged = journal_->judged < stopping_->recorded && !status();
  if (is_unjudged && target_seconds_ >= stuck_seconds) {
    StuckCall stuck{.seconds = target_seconds_};
    for (std::uint64_t i = journal_->judged; i < journal_->recorded; ++i)
      stuck.cases.push_back(parse_json(journal_->text_of(i)));
    throw std::move(stuck);
  }
  // One more poll follows, for the events that the last case has caused.
  stopping_->is_final = !is_unjudged || journal_->stage == Journal::Stage::compiling ||
                        seconds_now() > stopping_->since + stuck_seconds + 1;
}

std::optional<Event> Worker::next() {
  for (int polls_since_exit = 0;; polls_since_exit += status().has_value()) {
    if (output_open_) read_output();
    if (const std::optional<std::string> line = take_line(event_text_)) {
      Event event = parse_event(*line);
      if (const auto* error = std::get_if<event::GaveUp>(&event))
        throw Error(error->status, error->message);
      quiet_seconds_ = 0;
      return event;
    }
    if (has_ended(polls_since_exit)) return std::nullopt;
    poll();
    stalled_ = quiet_seconds_ > patience();
    if (stalled_) return std::nullopt;
  }
}

std::optional<Verdict> Worker::post_mortem() {
  const int status = this->status().value_or(0);
  stop();
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
    return std::nullopt;
  const std::string how = stalled_ ? "stalled"
                          : signal != 0
                              ? fmt::format("died of signal {} ({})", signal, strsignal(signal))
                              : fmt::format("exited with status {}", WEXITSTATUS(status));
  // Before HIP 7 a fault aborts the process, in words that vary by release. With cases in flight
  // that may happen at any stage.
  const auto said = [&](const char* words) {
    return last_output_.find(words) != std::string::npos;
  };
  const bool faulted = said("emory access fault") || said("HSA_STATUS_ERROR");
  const bool is_overtaken = (faulted || said("GPU Hang")) && journal_->judged < journal_->recorded;
  if (journal_->stage == Journal::Stage::reference && !is_overtaken) {
    throw input_error("the operator's reference {}{}", how, last_output_);
  }
  if (journal_->stage == Journal::Stage::compiling && stalled_) {
    throw machine_error("the target's compiler did not end within {} s; see --compile-timeout{}",
                        compile_patience_, last_output_);
  }
  if (!journal_->in_target() && !is_overtaken) {
    throw machine_error("a worker {} outside the target{}", how, last_output_);
  }
  Failure failure{faulted ? FailureKind::fault : FailureKind::crash,
                  fmt::format("the target {}{}", how, last_output_)};
  if (stalled_ || said("GPU Hang"))
    failure = {FailureKind::hang, fmt::format("the call did not end within {} s", patience())};
  failure.call = journal_->call;
  // With several cases in flight, the latest call need not be the one that failed.
  if (journal_->recorded <= journal_->judged + 1) failure.notes = journal_->kernels.notes();
  Verdict verdict = failing(std::move(failure));
  if (stalled_) verdict.seconds = patience();
  return verdict;
}

std::vector<Json> remembered_cases(const Journal& journal, std::uint64_t last) {
  const std::uint64_t end = last + 1,
                      begin = end - std::min<std::uint64_t>(end, Journal::remembered);
  std::vector<Json> cases;
  if (begin > 0) cases.push_back(parse_json(journal.text_of(0)));
  for (std::uint64_t i = begin; i < end; ++i) cases.push_back(parse_json(journal.text_of(i)));
  return cases;
}

void follow_fuzzing(Worker& worker, FuzzEnding& ending,
                    const std::function<void(const Event&)>& on_event, Counts before) {
  while (const std::optional<Event> event = worker.next()) {
    if (const auto* done = std::get_if<event::Done>(&*event))
      ending.result = done->result.get<Fuzz::Result>();
    if (const auto* failed = std::get_if<event::Failed>(&*event)) ending.failure = *failed;
    on_event(*event);
  }
  if (ending.result || ending.failure) return;
  if (worker.is_stuck_compiling() && before.passes() + worker.journal().counts().passes() > 0) {
    ending.failure = slow_to_compile();
    return;
  }
  ending.failure = worker.post_mortem();
  ending.died = ending.failure.has_value();
}

Json ask_any(const Runner& runner, const BuiltTarget& target, Request request,
             const OnVerdict<Request>& on_verdict) {
  std::vector<Verdict> verdicts;
  int kills = 0;
  const auto record = [&](const Verdict& verdict) {
    verdicts.push_back(verdict);
    kills = 0;
    return on_verdict(verdict, verdicts.size() - 1, request);
  };
  while (true) {
    if (stop_requested()) throw Interrupted{};
    Worker worker(runner, target, request, verdicts);
    bool between_cases = false;
    while (std::optional<Event> event = worker.next()) {
      if (auto* done = std::get_if<event::Done>(&*event)) return std::move(done->result);
      const auto* judged = std::get_if<event::Judged>(&*event);
      between_cases = judged != nullptr;
      if (between_cases && !record(*judged)) break;
    }
    if (between_cases) continue;
    if (may_skip_cases(request) && worker.is_stuck_compiling()) {
      record(slow_to_compile());
    } else if (const std::optional<Verdict> verdict = worker.post_mortem()) {
      record(*verdict);
    } else if (++kills == most_kills_in_a_row) {
      throw machine_error("workers keep being killed; the host may be out of memory");
    }
  }
}

}  // namespace wavefuzz
