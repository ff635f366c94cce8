#include "fuzz/device/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "fuzz/data/prepare.hpp"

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

/// A call that makes temporaries in a loop, as a tuner does, would use up the pool's buffers. Those
/// that go back early had guard pages while they lived, and lose only the check of their slack.
void Memory::release_old_temporaries() {
  constexpr std::ptrdiff_t most_retired = 128, kept = 64;
  std::ptrdiff_t retired = std::ranges::count_if(allocations_, &Allocation::retired);
  if (retired < most_retired) return;
  backend_->wait();
  allocations_.remove_if([&](const Allocation& allocation) {
    if (!allocation.retired || retired-- <= kept) return false;
    backend_->detach(allocation.buffer.data);
    return true;
  });
}

Memory::Allocation& Memory::allocate_for_target(std::uint64_t bytes, const std::string& line) {
  release_old_temporaries();
  std::string name = fmt::format("allocation {} of the target", requested_.size() + 1);
  if (!line.empty()) name += fmt::format(" (made at {})", line);
  Allocation& allocation = allocate(std::move(name), bytes, 256, nullptr);
  allocation.is_targets = true;
  requested_.push_back(bytes);
  return allocation;
}

Memory::Allocation* Memory::find_targets(const void* data, bool even_retired) {
  const auto found = std::ranges::find_if(allocations_, [&](const Allocation& a) {
    return a.is_targets && (even_retired || !a.retired) && a.buffer.data == data;
  });
  return found == allocations_.end() ? nullptr : &*found;
}

void Memory::record_in(Evidence& evidence) const {
  evidence.requested = requested_;
  evidence.buffers.reserve(allocations_.size());
  for (const Allocation& a : allocations_) {
    for (const Contents& canary : canaries_of(a)) {
      if (canary.bytes == 0 || backend_->is_emulator()) continue;
      evidence.checks.push_back({.expected = canary, .picture = {1, canary.bytes}});
      evidence.canary_owners.push_back(evidence.buffers.size());
    }
    evidence.buffers.push_back(
        {a.name, a.buffer.data, a.buffer.bytes, a.is_targets, a.is_from_earlier_call});
  }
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
