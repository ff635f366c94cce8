#include "fuzz/worker/memory.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "fuzz/core/prepare.hpp"

namespace wavefuzz {
namespace {

std::array<Contents, 2> canaries_of(const Memory::Allocation& allocation) {
  const Pool::Buffer& b = allocation.buffer;
  const unsigned char poison = allocation.initial.constant;
  return {Contents{b.data - b.slack_before(), b.slack_before(), nullptr, poison},
          Contents{b.data + b.bytes, b.slack_after(), nullptr, poison}};
}

}  // namespace

Memory::Allocation& Memory::allocate(std::string name, std::uint64_t bytes, std::uint64_t alignment,
                                     const Image* image) {
  // An empty buffer at the very end of its mapping would lie outside it.
  Pool::Buffer buffer = pool_->take(bytes, alignment, bytes == 0 ? 1 : run_);
  const Contents initial{buffer.data, bytes, image, poisons[run_]};
  Allocation& allocation = allocations_.emplace_back(std::move(name), std::move(buffer), initial);
  backend_->attach(allocation.name, initial);
  if (!backend_->is_emulator()) {
    for (const Contents& canary : canaries_of(allocation)) backend_->attach("", canary);
  }
  return allocation;
}

Memory::Allocation& Memory::allocate_for_target(std::uint64_t bytes) {
  Allocation& allocation = allocate(
      fmt::format("allocation {} of the target", requested_.size() + 1), bytes, 256, nullptr);
  allocation.is_targets = true;
  requested_.push_back(bytes);
  return allocation;
}

void Memory::identify_buffer(Failure& failure, std::span<const Call::Given> returned) const {
  constexpr std::size_t most_listed = 16;
  const auto is_named = [&](const Allocation& a) {
    return a.is_targets && a.name == failure.tensor;
  };
  const auto found = std::ranges::find_if(allocations_, is_named);
  if (found == allocations_.end()) return;
  for (const Call::Given& given : returned) {
    if (given.data == found->buffer.data)
      failure.notes.push_back(fmt::format("{} is returned as {}", found->name, given.name));
  }
  if (requested_.size() > 1 && !found->is_from_earlier_call) {
    const auto listed = std::span(requested_).first(std::min(requested_.size(), most_listed));
    failure.notes.push_back(
        fmt::format("in this call the target allocated {}{} bytes, in that order",
                    fmt::join(listed, ", "), requested_.size() > most_listed ? ", ..." : ""));
  }
  if (found->is_from_earlier_call)
    failure.notes.push_back(fmt::format("an earlier call made an {}, and kept it", found->name));
  failure.tensor = "the target's allocation";
}

Memory::Allocation* Memory::find_targets(const void* data, bool even_retired) {
  const auto found = std::ranges::find_if(allocations_, [&](const Allocation& a) {
    return a.is_targets && (even_retired || !a.retired) && a.buffer.data == data;
  });
  return found == allocations_.end() ? nullptr : &*found;
}

std::vector<const Memory::Allocation*> Memory::add_canary_checks(std::vector<Check>& checks) const {
  std::vector<const Allocation*> owners;
  if (backend_->is_emulator()) return owners;
  for (const Allocation& allocation : allocations_) {
    for (const Contents& canary : canaries_of(allocation)) {
      if (canary.bytes == 0) continue;
      checks.push_back({.expected = canary, .picture = {1, canary.bytes}});
      owners.push_back(&allocation);
    }
  }
  return owners;
}

void Memory::end_call() {
  allocations_.remove_if([&](const Allocation& allocation) {
    if (allocation.is_targets && !allocation.retired) return false;
    backend_->detach(allocation.buffer.data);
    return true;
  });
  for (Allocation& kept : allocations_) kept.is_from_earlier_call = true;
  requested_.clear();
}

}  // namespace wavefuzz
