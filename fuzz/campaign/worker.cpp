#include "fuzz/campaign/worker.hpp"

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
double patience_for(const Seat& seat, Effort effort) {
  if (seat.platform != Platform::emulator || effort == Effort::fuzzing) return seat.hang_seconds;
  return seat.hang_seconds * (effort == Effort::shrinking ? 4 : 20);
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

}  // namespace

Command worker_command(const Seat& seat) {
  Command command{{(library_folder(seat.platform) / "worker").string()},
                  visible_devices(seat.platform, seat.gpu)};
  command.environment["HSA_DISABLE_COREDUMP_ON_EXCEPTION"] = "1";
  command.environment["WAVEFUZZ_PLAIN_JOB"] = std::nullopt;
  if (!seat.mutant.empty()) command.environment["HIPEMU_MUTANT"] = seat.mutant;
  return command;
}

Worker::Worker(const Seat& seat, Json request)
    : patience_(patience_for(seat, request.value("effort", Effort::fuzzing))),
      compile_patience_(seat.compile_seconds),
      own_patience_(request["job"] == "health" ? std::max(patience_, 10.0)
                                               : std::max(patience_, 300.0)),
      shared_(memory_file("", sizeof(Journal))),
      journal_(map_journal(shared_), [](Journal* journal) { munmap(journal, sizeof *journal); }) {
  request["checking"] = seat.checking;
  const std::string text = dump(request);
  const Descriptor input = memory_file(text, text.size());
  const int output = output_.write_end.get();
  const std::vector descriptors{input.get(), output, output, events_.write_end.get(),
                                shared_.get()};
  const Command command = worker_command(seat);
  if (Json setup = request.value("python", Json()); setup.is_null()) {
    process_.emplace(command, descriptors, SIGKILL);
  } else {
    for (const auto& [name, value] : command.environment)
      setup["environment"][name] = value ? Json(*value) : Json();
    forked_.emplace(setup, descriptors);
  }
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

std::optional<Json> Worker::next() {
  std::uint64_t beat = journal_->beat;
  double quiet = 0, then = seconds_now();
  for (int polls_since_exit = 0;; polls_since_exit += status().has_value()) {
    if (output_open_) read_output();
    if (const std::optional<std::string> line = take_line(event_text_)) {
      Json event = Json::parse(*line);
      if (event["event"] == "error") throw Error(event["status"], event["message"]);
      return event;
    }
    // A child of the target's may hold the pipes open after the worker has gone.
    if (status() &&
        (polls_since_exit > 1000 || (!events_open_ && (!output_open_ || polls_since_exit > 20)))) {
      return std::nullopt;
    }
    std::vector<const Pipe*> open;
    if (events_open_) open.push_back(&events_);
    if (output_open_) open.push_back(&output_);
    wait_for_input(open);
    events_open_ = events_.drain(event_text_);
    if (on_tick) on_tick();

    // Time for which the whole job was suspended does not count.
    const double now = seconds_now();
    const std::uint64_t latest = journal_->beat;
    quiet = latest == beat ? quiet + std::min(now - then, 0.2) : 0;
    beat = latest;
    then = now;
    stalled_ = quiet > patience();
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
  Failure failure{faulted ? "fault" : "crash", fmt::format("the target {}{}", how, last_output_)};
  if (stalled_ || said("GPU Hang"))
    failure = {"hang", fmt::format("the call did not end within {} s", patience())};
  failure.call = journal_->call;
  // With several cases in flight, the latest call need not be the one that failed.
  if (journal_->recorded <= journal_->judged + 1) failure.notes = journal_->kernels.notes();
  return failing(std::move(failure));
}

std::vector<Json> remembered_cases(const Journal& journal, std::uint64_t last) {
  const std::uint64_t end = last + 1,
                      begin = end - std::min<std::uint64_t>(end, Journal::remembered);
  std::vector<Json> cases;
  if (begin > 0) cases.push_back(parse_json(journal.text_of(0)));
  for (std::uint64_t i = begin; i < end; ++i) cases.push_back(parse_json(journal.text_of(i)));
  return cases;
}

Json ask(const Seat& seat, Json request,
         const std::function<bool(const Verdict&, Json& request)>& on_verdict) {
  request["verdicts"] = Json::array();
  int kills = 0;
  const auto record = [&](const Verdict& verdict) {
    request["verdicts"].push_back(verdict);
    kills = 0;
    return !on_verdict || on_verdict(verdict, request);
  };
  while (true) {
    Worker worker(seat, request);
    bool between_cases = false;
    while (std::optional<Json> event = worker.next()) {
      if ((*event)["event"] == "result") {
        (*event)["verdicts"] = std::move(request["verdicts"]);
        return std::move(*event);
      }
      between_cases = (*event)["event"] == "verdict";
      if (between_cases && !record(*event)) break;
    }
    if (between_cases) continue;
    if (const std::optional<Verdict> verdict = worker.post_mortem()) {
      record(*verdict);
    } else if (++kills == most_kills_in_a_row) {
      throw machine_error("workers keep being killed; the host may be out of memory");
    }
  }
}

}  // namespace wavefuzz
