// Child processes. None outlives its parent, and none is started through a shell.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavefuzz {

/// Thrown out of any wait once the user has asked to stop.
struct Interrupted {};

/// From here on, SIGINT, SIGTERM and SIGHUP request a stop instead of ending the process.
void catch_stop_signals();
void request_stop();
bool stop_requested();

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();
  int get() const { return number_; }

 private:
  int number_;
};

struct Pipe {
  Pipe();
  /// Appends what has arrived, without waiting. False once every writer has closed it.
  bool drain(std::string& to) const;
  Descriptor read_end, write_end;
};

struct Command {
  std::vector<std::string> words;
  /// Changes to the environment. A variable without a value is removed.
  std::map<std::string, std::optional<std::string>> environment{};

  /// For a person to paste into a shell.
  std::string text() const;
  [[noreturn]] void replace_this_process() const;
};

/// A process that ends when this object does.
class Child {
 public:
  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  virtual ~Child() = default;

  /// As from waitpid, once it has ended.
  virtual std::optional<int> status() = 0;
};

class Process final : public Child {
 public:
  /// The child's descriptor i is `descriptors[i]`; -1 gives /dev/null. `last_signal` ends it when
  /// this object, its thread or its process goes away.
  Process(const Command& command, const std::vector<int>& descriptors, int last_signal);
  ~Process() override;

  std::optional<int> status() override;

 private:
  pid_t id_;
  int last_signal_;
  std::optional<int> status_;
};

/// Waits a moment for any of them to have something to read. Throws Interrupted.
void wait_for_input(const std::vector<const Pipe*>& pipes);

struct Finished {
  std::optional<int> exit_code;  ///< Absent after a signal or the time limit.
  bool timed_out = false;
  std::string output;
};
Finished run_command(const Command& command, double most_seconds);

/// Quoted for a POSIX shell, if it needs to be.
std::string shell_word(const std::string& word);

/// Those that this process may use, which under Slurm is not all of the node's.
int usable_cores();

/// On a steady clock.
double seconds_now();

}  // namespace wavefuzz
