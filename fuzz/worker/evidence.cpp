#include "fuzz/worker/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/worker/oracles.hpp"

namespace wavefuzz {
namespace {

double share_compared(std::span<const Check> checks) {
  double compared = 0, elements = 0;
  for (const Check& check : checks) {
    if (!check.initial) continue;
    compared += static_cast<double>(check.compared);
    elements += static_cast<double>(check.expected.bytes) / check.contract.format.bytes;
  }
  return elements == 0 ? 1 : compared / elements;
}

/// For a failure in an allocation of the target's, adds what tells it from the others. Its number
/// may change from case to case, so that is kept out of what makes two failures one finding.
void identify_buffer(const Evidence& e, Failure& failure) {
  constexpr std::size_t most_listed = 16;
  const auto found = std::ranges::find_if(e.buffers, [&](const Evidence::Buffer& buffer) {
    return buffer.is_targets && buffer.name == failure.tensor;
  });
  if (found == e.buffers.end()) return;
  for (const Call::Given& given : e.returned) {
    if (given.data == found->data)
      failure.notes.push_back(fmt::format("{} is returned as {}", found->name, given.name));
  }
  if (e.requested.size() > 1 && !found->is_from_earlier_call) {
    const auto listed = std::span(e.requested).first(std::min(e.requested.size(), most_listed));
    failure.notes.push_back(
        fmt::format("in this call the target allocated {}{} bytes, in that order",
                    fmt::join(listed, ", "), e.requested.size() > most_listed ? ", ..." : ""));
  }
  if (found->is_from_earlier_call)
    failure.notes.push_back(fmt::format("an earlier call made an {}, and kept it", found->name));
  failure.tensor = "the target's allocation";
}

std::optional<Failure> first_failure(const Evidence& e) {
  // A bad access comes first: it may be what caused the rest.
  std::optional<Failure> failure = e.ending.failure ? e.ending.failure : e.failure;
  for (std::size_t i = 0; i < e.canary_owners.size() && !failure; ++i) {
    failure = judge_canary(e.checks[e.checked.size() + i], e.buffers[e.canary_owners[i]]);
  }
  for (std::size_t i = 0; i < e.checked.size() && !failure; ++i) {
    failure = judge_contents(*e.checked[i], e.checks[i], e.run, e.ending.order);
  }
  return failure;
}

}  // namespace

Verdict judge(const Evidence& e) {
  if (std::optional<Failure> failure = first_failure(e)) {
    identify_buffer(e, *failure);
    failure->call = e.index;
    failure->notes.insert(failure->notes.end(), e.ending.notes.begin(), e.ending.notes.end());
    failure->notes.insert(failure->notes.end(), e.notes.begin(), e.notes.end());
    std::ranges::move(launch_notes(e.launches), std::back_inserter(failure->notes));
    return failing(std::move(*failure));
  }
  if (e.no_room) return skipped(*e.no_room);
  if (e.declined) return {.status = Status::declined, .reason = *e.declined, .checked_share = 0};
  if (e.ending.abandoned)
    return skipped("it outlasted the emulator's budget, and cannot be sampled");
  const double share = share_compared(e.checks);
  if (!e.ending.sampled && (!e.call->plan.is_sliced() || share == 1)) return {};
  if (share == 0) return skipped("the workgroups that were sampled wrote nothing");
  return {.status = Status::partial, .checked_share = std::min(share, 0.999999)};
}

}  // namespace wavefuzz
