#include "fuzz/triage/runners.hpp"

#include <algorithm>
#include <gsl/util>

#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

/// A large case may find the memory taken, and then has the turn there ended.
Status judge_as_guest(Runners::Entry& entry, const BuiltTarget& target, const Json& c) {
  const Status status = replay_one(entry.runner, target, c, Effort::shrinking).status;
  if (status != Status::skipped) return status;
  ++entry.borrowers;
  const auto give_back = gsl::finally([&] { --entry.borrowers; });
  while (entry.fuzzing) wait_for_input({});
  return replay_one(entry.runner, target, c, Effort::shrinking).status;
}

}  // namespace

bool is_healthy(const Runner& runner) {
  try {
    if (runner.platform != Platform::emulator) ask(runner, {}, CheckHealth{});
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Runners::all_lost() const {
  return std::ranges::all_of(entries, [](const Entry& entry) { return entry.lost.load(); });
}

bool Runners::another_passes(const Runner& own, const BuiltTarget& target, const Json& c) {
  for (Entry& entry : entries) {
    if (entry.runner.gpu == own.gpu || entry.lost) continue;
    try {
      const Status status = judge_as_guest(entry, target, c);
      return status == Status::passed || status == Status::partial;
    } catch (const Error&) {
      continue;  // That GPU's own thread will find out what is wrong with it.
    }
  }
  return false;
}

}  // namespace wavefuzz
