#include "fuzz/triage/culprit.hpp"

#include <set>

#include "fuzz/targets/worker.hpp"
#include "fuzz/triage/runners.hpp"

namespace wavefuzz {
namespace {

/// They run in one process and after the cases that came before, since a target may keep state.
/// A fatal failure is the one sought, but other addresses may make it a milder one.
std::optional<Culprit> replay_suspects(const Runner& runner, const BuiltTarget& target,
                                       const Journal& journal) {
  std::vector<Json> cases = remembered_cases(journal, journal.judged);
  const std::size_t innocent = cases.size() - 1;
  for (std::uint64_t i = journal.judged + 1; i < journal.recorded; ++i)
    cases.push_back(parse_json(journal.text_of(i)));
  std::optional<Culprit> culprit;
  const auto weigh = [&](const Verdict& verdict, std::size_t index, Replay& next) {
    if (index < innocent || !verdict.failed()) return true;
    const bool is_sought = is_fatal(verdict.failure.kind);
    if (is_sought || !culprit) culprit = {journal.judged + index - innocent, verdict};
    if (is_sought) next.cases.clear();
    return true;
  };
  ask(runner, target, Replay{cases, Effort::fuzzing, true}, weigh);
  return culprit;
}

}  // namespace

Culprit trace_culprit(const Runner& runner, const BuiltTarget& target, const Journal& journal,
                      Verdict verdict) {
  const std::uint64_t in_flight = journal.recorded - journal.judged, last = journal.recorded - 1;
  if (in_flight <= 1) return {last, std::move(verdict)};
  std::string why = "none of them failed when they were run again one at a time";
  try {
    if (verdict.failure.kind == FailureKind::hang && !is_healthy(runner)) {
      why = "the GPU could not run them again";
    } else if (std::optional<Culprit> culprit = replay_suspects(runner, target, journal)) {
      return std::move(*culprit);
    }
  } catch (const Error& error) {
    why = fmt::format("they could not be run again: {}", error.what());
  } catch (const Interrupted&) {
    why = "the run was stopped before they could be run again";
  }
  verdict.failure.notes.push_back(
      fmt::format("this case was the last of {} in flight, and {}", in_flight, why));
  return {last, std::move(verdict), false};
}

void drop_unjudged(const fs::path& kept, const Journal& journal) {
  std::set<std::string_view> texts;
  std::set<std::uintmax_t> sizes;
  for (std::uint64_t i = journal.judged; i < journal.recorded; ++i)
    sizes.insert(texts.insert(journal.text_of(i)).first->size());
  for (const fs::path& file : list_directory(kept)) {
    if (sizes.contains(fs::file_size(file)) && texts.contains(read_file(file))) fs::remove(file);
  }
}

}  // namespace wavefuzz
