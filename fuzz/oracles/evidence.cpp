#include "fuzz/oracles/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/oracles/oracles.hpp"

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
  return failure ? failure : e.broken_property;
}

Failure impossible_allocation(std::uint64_t bytes) {
  Failure failure{FailureKind::allocation,
                  fmt::format("the target needs {} bytes at once, and no device has 1 TiB", bytes)};
  if (const auto negative = static_cast<std::int64_t>(bytes); negative < 0)
    failure.notes.push_back(fmt::format("that is {} as a signed number", negative));
  return failure;
}

Verdict skipped_as_abandoned(const Ending& ending) {
  if (ending.is_out_of_memory)
    return skipped(Limit::memory, "it touched more memory than --memory-limit allows");
  return skipped(Limit::emulator_time, "it outlasted the emulator's budget, and cannot be sampled");
}

}  // namespace

Verdict judge(const Evidence& e) {
  std::optional<Failure> failure = first_failure(e);
  if (e.refusal && !e.refusal->went_on && !e.ending.failure && (failure || e.declined)) {
    const std::uint64_t bytes = e.refusal->bytes;
    if (bytes < impossible_bytes)
      return skipped(Limit::target_memory, "the target needs more memory: " + e.refusal->why);
    failure = impossible_allocation(bytes);
  } else if (e.refusal && failure) {
    failure->notes.push_back(fmt::format("the target was refused {} bytes", e.refusal->bytes));
  }
  if (failure) {
    identify_buffer(e, *failure);
    failure->call = e.index;
    failure->notes.insert(failure->notes.end(), e.ending.notes.begin(), e.ending.notes.end());
    failure->notes.insert(failure->notes.end(), e.notes.begin(), e.notes.end());
    if (e.describe_launches)
      std::ranges::move(e.describe_launches(), std::back_inserter(failure->notes));
    return failing(std::move(*failure));
  }
  if (e.no_room) return skipped(e.no_room->limit, e.no_room->what());
  if (e.declined) {
    return {.status = Status::declined,
            .reason = *e.declined,
            .refusal_is_right = e.call->plan.full.refusal_is_right};
  }
  if (e.ending.abandoned) return skipped_as_abandoned(e.ending);

  const double share = share_compared(e.checks);
  if (!e.call->drawn.empty() && e.ending.sampled)
    return skipped(Limit::emulator_time,
                   "only some workgroups ran, so its check cannot be applied");
  if (!e.call->drawn.empty() && e.call->plan.folded_tensors) {
    return {.status = Status::partial,
            .checked_share = e.call->plan.folded_elements / e.call->plan.elements};
  }
  if (!e.ending.sampled && (!e.call->plan.is_sliced() || share == 1)) return passing();
  if (share == 0)
    return skipped(Limit::emulator_time, "the workgroups that were sampled wrote nothing");
  return {.status = Status::partial, .checked_share = std::min(share, 0.999999)};
}

}  // namespace wavefuzz
