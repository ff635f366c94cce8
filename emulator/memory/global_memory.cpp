#include "memory/global_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "memory/pages.hpp"

namespace hipemu {
namespace {

constexpr std::size_t kMargin = 1 << 20;
constexpr std::size_t kQuarantined = 256;
constexpr std::uint64_t kNear = std::uint64_t{1} << 36;  ///< Any 32-bit index into 16-byte items.

std::uint64_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

std::size_t with_margins(std::size_t bytes) { return round_up(bytes, kPageBytes) + 2 * kMargin; }

Region* holder(auto& regions, std::uint64_t address) {
  auto after = regions.upper_bound(address);
  if (after == regions.begin()) return nullptr;
  Region& region = (--after)->second;
  return region.holds(address, 1) ? &region : nullptr;
}

}  // namespace

Region& GlobalMemory::add(Region region) {
  const std::uint64_t begin = region.begin;
  return regions_.insert_or_assign(begin, std::move(region)).first->second;
}

void GlobalMemory::remove(const void* base) { regions_.erase(number(base)); }

void GlobalMemory::remove_within(const void* base, std::size_t bytes) {
  regions_.erase(regions_.lower_bound(number(base)), regions_.lower_bound(number(base) + bytes));
}

Region* GlobalMemory::allocate(std::size_t bytes, const char* kind) {
  std::byte* pages = reserve_pages(with_margins(bytes), true);
  if (!pages) return nullptr;
  allocated_bytes_ += bytes;
  owned_.insert(number(pages + kMargin));
  return &add(global_region(fmt::format("{} #{}", kind, ++allocations_), pages + kMargin, bytes));
}

bool GlobalMemory::free(const void* base) {
  if (owned_.erase(number(base)) == 0) return false;
  Region& region = quarantine_.emplace_back(std::move(regions_.extract(number(base)).mapped()));
  buffers_.erase(buffers_.lower_bound(region.begin),
                 buffers_.upper_bound(region.begin + region.size));
  allocated_bytes_ -= region.size;
  region.definedness.reset(true);
  discard_pages(region.host, round_up(region.size, kPageBytes));
  if (quarantine_.size() > kQuarantined) {
    unreserve_pages(quarantine_.front().host - kMargin, with_margins(quarantine_.front().size));
    quarantine_.pop_front();
  }
  return true;
}

void GlobalMemory::declare(Region buffer) {
  if (const Region* region = holder(regions_, buffer.begin)) buffer.writable = region->writable;
  buffer.declared = true;
  const std::uint64_t begin = buffer.begin;
  buffers_.insert_or_assign(begin, std::move(buffer));
}

void GlobalMemory::forget(const void* base) {
  const auto node = buffers_.extract(number(base));
  if (node && node.mapped().lazy) node.mapped().lazy->release();
}

void GlobalMemory::fill(const void* base, std::size_t bytes) {
  const std::uint64_t end = number(base) + bytes;
  const Region* first = holder(buffers_, number(base));
  for (auto at = buffers_.lower_bound(first ? first->begin : number(base));
       at != buffers_.end() && at->first < end; ++at) {
    const Region& buffer = at->second;
    const std::uint64_t offset = std::max(number(base), buffer.begin) - buffer.begin;
    if (buffer.lazy) buffer.lazy->touch(offset, std::min(end - buffer.begin, buffer.size) - offset);
  }
}

bool GlobalMemory::settle() {
  bool settled = true;
  for (const auto& [begin, buffer] : buffers_) settled &= !buffer.lazy || buffer.lazy->settle();
  return settled;
}

bool GlobalMemory::is_narrowed(const Region& region) const {
  // An empty buffer may start at the very end.
  const auto buffer = buffers_.lower_bound(region.begin);
  return buffer != buffers_.end() && region.holds(buffer->first, buffer->second.size != 0);
}

Region* GlobalMemory::find(std::uint64_t address) {
  if (Region* buffer = holder(buffers_, address)) return buffer;
  Region* region = holder(regions_, address);
  return region && !is_narrowed(*region) ? region : nullptr;
}

Region* GlobalMemory::underlying(const void* address) { return holder(regions_, number(address)); }

const Region* GlobalMemory::nearest(std::uint64_t address) {
  const Region* best = nullptr;
  std::uint64_t reach = kNear;
  const auto consider = [&](const Region& region) {
    if (region.distance(address) >= reach) return;
    best = &region;
    reach = region.distance(address);
  };
  for (const auto& [begin, buffer] : buffers_) consider(buffer);
  // A harness keeps idle mappings, which are not what the kernel was given.
  if (best) reach = std::min(reach, kPageBytes);
  for (const auto& [begin, region] : regions_) {
    if (!is_narrowed(region)) consider(region);
  }
  return best;
}

const Region* GlobalMemory::freed(std::uint64_t address) const {
  const auto found = std::ranges::find_if(
      quarantine_, [&](const Region& region) { return region.holds(address, 1); });
  return found == quarantine_.end() ? nullptr : &*found;
}

}  // namespace hipemu
