// Cases whose kernels are being compiled on other cores, while the device runs those that are
// ready.
#pragma once

#include <sys/wait.h>

#include <algorithm>

#include "fuzz/worker/case_maker.hpp"

namespace wavefuzz {

class PostponedCases {
 public:
  explicit PostponedCases(int cores) : cores_(cores) {}

  /// Whether a case that needs a new kernel is welcome. With no cores, the worker compiles it.
  bool has_idle_core() const { return cores_ == 0 || std::ssize(cases_) < cores_; }

  /// A call may need several kernels, but one that needs a new one each time must still be run.
  bool would_take(const FuzzInput& input) const {
    constexpr int most_postponements = 16;
    return std::ssize(cases_) < 2 * cores_ && input.postponements < most_postponements;
  }

  /// `builder` is the child process that compiles for it.
  void add(FuzzInput input, pid_t builder) {
    ++input.postponements;
    cases_.emplace_back(builder, std::move(input));
  }

  std::optional<FuzzInput> take_ready() {
    const auto found = std::ranges::find_if(cases_, has_ended, &Entry::first);
    return found == cases_.end() ? std::nullopt : std::optional(take(found));
  }

  /// For when there is nothing else to do. It will wait for its kernel. There must be one.
  FuzzInput take_oldest() { return take(cases_.begin()); }

 private:
  using Entry = std::pair<pid_t, FuzzInput>;

  /// Whoever started the process collects its status, and may have done so already.
  static bool has_ended(pid_t builder) {
    siginfo_t ended{};
    return waitid(P_PID, builder, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
  }

  FuzzInput take(std::vector<Entry>::iterator entry) {
    FuzzInput input = std::move(entry->second);
    cases_.erase(entry);
    return input;
  }

  std::ptrdiff_t cores_;
  std::vector<Entry> cases_;
};

}  // namespace wavefuzz
