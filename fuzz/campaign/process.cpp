#include "fuzz/campaign/process.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

#include "fuzz/core/error.hpp"

namespace wavefuzz {
namespace {

std::atomic<bool> stopping = false;

/// Arguments and environment as exec takes them, made before the fork: the child may not allocate.
class ExecArguments {
 public:
  explicit ExecArguments(const Command& command) : words_(command.words) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (!command.environment.contains(std::string(text.substr(0, text.find('=')))))
        variables_.emplace_back(text);
    }
    for (const auto& [name, value] : command.environment) {
      if (value) variables_.push_back(name + "=" + *value);
    }
    for (std::string& word : words_) argv_.push_back(word.data());
    for (std::string& variable : variables_) envp_.push_back(variable.data());
    argv_.push_back(nullptr);
    envp_.push_back(nullptr);
  }
  void exec() const { execvpe(argv_[0], argv_.data(), envp_.data()); }

 private:
  std::vector<std::string> words_, variables_;
  std::vector<char*> argv_, envp_;
};

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hang-up stays ignored.
    if (std::signal(number, [](int) { stopping = true; }) == SIG_IGN && number == SIGHUP) {
      std::signal(number, SIG_IGN);
    }
  }
}

void request_stop() { stopping = true; }
bool stop_requested() { return stopping; }

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}
Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw machine_error("no pipe: {}", std::strerror(errno));
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

bool Pipe::drain(std::string& to) const {
  std::array<char, 1 << 16> chunk;
  const ssize_t n = read(read_end.get(), chunk.data(), chunk.size());
  to.append(chunk.data(), std::max<ssize_t>(n, 0));
  return n != 0;
}

std::string Command::text() const {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return fmt::format("{}", fmt::join(quoted, " "));
}

void Command::replace_this_process() const {
  std::fflush(nullptr);
  ExecArguments(*this).exec();
  throw machine_error("cannot start {}: {}", words.front(), std::strerror(errno));
}

Process::Process(const Command& command, const std::vector<int>& descriptors, int last_signal)
    : last_signal_(last_signal) {
  const ExecArguments arguments(command);
  const std::string complaint = fmt::format("cannot start {}\n", command.words.front());
  std::vector<int> copies = descriptors;
  const int count = static_cast<int>(copies.size());
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw machine_error("cannot start a process: {}", std::strerror(errno));
  setpgid(id_, id_);  // In both, so that neither a Ctrl-C nor our own kill can come too early.
  if (id_ > 0) return;

  // Probes and reproducers fault on purpose, and ROCm would dump the whole of the GPU's memory.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_PDEATHSIG, last_signal);
  if (getppid() != parent) _exit(machine_cannot);
  // All move out of the way first, since one may stand where another must go.
  for (int& d : copies)
    d = fcntl(d < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : d, F_DUPFD_CLOEXEC, count);
  for (int i = 0; i < count; ++i) dup2(copies[i], i);
  arguments.exec();
  (void)!write(STDERR_FILENO, complaint.data(), complaint.size());
  _exit(127);
}

Process::~Process() {
  if (status()) return;
  kill(-id_, last_signal_);
  // A process stuck in a GPU driver may never end, and must not take the campaign with it.
  for (int waited = 0; waited < 1000 && !status(); ++waited) usleep(1000);
  if (!status()) kill(-id_, SIGKILL);
}

std::optional<int> Process::status() {
  if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) == id_) status_ = status;
  return status_;
}

void wait_for_input(const std::vector<const Pipe*>& pipes) {
  std::vector<pollfd> waits;
  waits.reserve(pipes.size());
  for (const Pipe* pipe : pipes) waits.push_back({pipe->read_end.get(), POLLIN, 0});
  poll(waits.data(), waits.size(), pipes.empty() ? 1 : 50);
  if (stopping) throw Interrupted{};
}

Finished run_command(const Command& command, double most_seconds) {
  constexpr std::size_t most_output = 1 << 20;
  Pipe output;
  Process process(command, {-1, output.write_end.get(), output.write_end.get()}, SIGTERM);
  output.write_end = Descriptor();
  Finished finished;
  const double deadline = seconds_now() + most_seconds;
  for (bool open = true; open || !process.status();) {
    wait_for_input(open ? std::vector<const Pipe*>{&output} : std::vector<const Pipe*>{});
    open = output.drain(finished.output);
    finished.output.resize(std::min(finished.output.size(), most_output));
    finished.timed_out = seconds_now() > deadline;
    if (finished.timed_out) return finished;
  }
  if (const int status = *process.status(); WIFEXITED(status))
    finished.exit_code = WEXITSTATUS(status);
  return finished;
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("@%+=:,./_-", c) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace wavefuzz
