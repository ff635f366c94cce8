#include "executor/access.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace hipemu {
namespace {

alignas(64) const std::array<std::byte, kLargestAccess> kZeros{};
alignas(64) std::array<std::byte, kLargestAccess> sink;

[[gnu::noinline]] void fill_lazily(Wave& wave, Region& region, Addresses addresses, Mask lanes,
                                   unsigned bytes) {
  constexpr u64 kChunk = LazyContents::kChunk;
  LazyContents& contents = *region.lazy;
  // Mostly the lanes fall in two neighbouring chunks that are already there.
  const u64 chunk = (addresses[first_lane(lanes)] - region.begin) / kChunk;
  const u64 present = contents.has_chunk(chunk) ? 1 + contents.has_chunk(chunk + 1) : 0;
  if (present != 0)
    lanes &= ~addresses.within(region.begin + chunk * kChunk, present * kChunk - bytes);
  for (const unsigned lane : each{lanes}) {
    const u64 offset = addresses[lane] - region.begin;
    if (!contents.has_chunk(offset / kChunk) || offset % kChunk + bytes > kChunk) {
      wave.launch->time += contents.touch(offset, bytes);
    }
  }
}

[[gnu::noinline]] void record_writes(ByteSet& written, Addresses addresses, Mask lanes,
                                     unsigned bytes) {
  u64 begin = 0;
  u64 end = 0;
  for (const unsigned lane : each{lanes}) {
    if (addresses[lane] != end) {
      written.insert(begin, end - begin);
      begin = addresses[lane];
    }
    end = addresses[lane] + bytes;
  }
  written.insert(begin, end - begin);
}

/// For measuring tests that have no bounds oracle. On a GPU, a stray access goes unnoticed if it
/// stays near a variable or a pooled allocation; here it reads zeros and writes nothing.
[[gnu::noinline]] bool goes_unnoticed([[maybe_unused]] const Wave& wave,
                                      [[maybe_unused]] u64 address) {
#ifdef HIPEMU_BENCHMARK_SWITCHES
  static const char* const slack = std::getenv("HIPEMU_SLACK");
  const Region* region = slack && *slack ? nearest_region(wave, address) : nullptr;
  return region && region->distance(address) <= std::strtoull(slack, nullptr, 10);
#else
  return false;
#endif
}

/// LDS has no faults, so a read past a shared variable does no harm until its value is used.
bool may_go_unused(u64 address, u8 flags) {
  return space_of(address) == Space::shared &&
         !(flags & (flag::writes | flag::synchronizes | flag::direct));
}

[[gnu::noinline]] void put_off_stray(Wave& wave, unsigned lane, u64 address, unsigned bytes) {
  Access& access = wave.access;
  access.whole &= ~lane_bit(lane);
  access.strays.lanes |= lane_bit(lane);
  access.strays.addresses[lane] = address;
  access.strays.bytes = bytes;
  watch_dropped_reads(wave);
}

/// Null for a stray access that goes unnoticed, or that may go unused.
Region* region_for(Culprit culprit, u64 address, unsigned bytes, u8 flags) {
  Region*& recent = culprit.wave.launch->recent_regions[culprit.site % 64];
  Region* region = recent;
  if (!region || !region->holds(address, bytes)) {
    region = find_region(culprit.wave, address);
    if (!region || !region->holds(address, bytes)) {
      if (goes_unnoticed(culprit.wave, address) || may_go_unused(address, flags)) return nullptr;
      report_stray(culprit, address, bytes, flags);
    }
    if (region->space == Space::global) recent = region;
  }
  if (flags & flag::writes && !region->writable) report_stray(culprit, address, bytes, flags);
  return region;
}

u64 idle_address(u8 flags) {
  return reinterpret_cast<u64>(flags & flag::writes ? sink.data() : kZeros.data());
}

void access(Wave& wave, const Instruction& in) {
  begin_access(wave.access, in, wave.active, 0);
  locate(wave, in, {wave.row<u64>(in.a), static_cast<u64>(in.imm)}, wave.active, in.size);
}

void allocate(Wave& wave, const Instruction& in) {
  if (wave.private_count == kWindows) {
    report({wave, first_lane(wave.active), in.site}, "stack-overflow", "too many private arrays");
  }
  if (wave.private_count == wave.privates.size()) wave.privates.emplace_back();
  Local& variable = wave.privates[wave.private_count];
  const auto& [name, bytes] = wave.launch->module.program.privates[in.imm];
  variable.reset(name, bytes, Space::lane_private, wave.private_count++,
                 wave.launch->settings.seed);
  as_lanes(wave.row<u64>(in.out)) = variable.region.begin;
}

void unset(Wave& wave, const Instruction& in) {
  const u64 byte = std::to_integer<u64>(uninitialized_byte(wave.launch->settings.seed));
  broadcast(wave.row<Row>(in.out), {Bank::frame, 0, in.out.wide()},
            byte * 0x0101010101010101 & low_bits(in.size));
}

}  // namespace

void report_stray(Culprit culprit, u64 address, unsigned bytes, u8 flags) {
  const std::string what = fmt::format("{}-byte {}", bytes, verb(flags));
  if (const Region* region = culprit.wave.launch->memory.freed(address)) {
    report(culprit, "use-after-free",
           fmt::format("{} at offset {} of {}, which has been freed", what, address - region->begin,
                       describe(*region)),
           region->name);
  }
  const Region* region = nearest_region(culprit.wave, address);
  if (!region) {
    report(culprit, "out-of-bounds",
           fmt::format("{} at address {:#x}, which is not device memory", what, address));
  }
  const bool inside = region->holds(address, bytes);
  report(culprit, inside ? "read-only" : "out-of-bounds",
         fmt::format("{} at offset {} of {}, which {}", what,
                     static_cast<std::int64_t>(address - region->begin), describe(*region),
                     inside ? "is read-only" : fmt::format("has {} bytes", region->size)),
         region->name);
}

const char* verb(u8 flags) {
  return !(flags & flag::writes) ? "read" : flags & flag::reads ? "atomic update" : "write";
}

void locate(Wave& wave, const Instruction& in, Addresses addresses, Mask lanes, unsigned bytes) {
  Access& access = wave.access;
  while (lanes != 0) {
    const unsigned first = first_lane(lanes);
    Region* found = region_for({wave, first, in.site}, addresses[first], bytes, in.flags);
    if (!found) [[unlikely]] {
      if (!goes_unnoticed(wave, addresses[first]))
        put_off_stray(wave, first, addresses[first], bytes);
      access.host[first] = idle_address(in.flags);
      lanes &= ~lane_bit(first);
      continue;
    }
    Region& region = *found;
    const Mask inside = lanes & addresses.within(region.begin, region.size - bytes);
    if (region.lazy && !region.lazy->complete())
      fill_lazily(wave, region, addresses, inside, bytes);

    if (in.flags & flag::writes && region.declared && wave.launch->written) {
      record_writes(*wave.launch->written, addresses, inside, bytes);
    }

    const u64 to_host = addresses.base - region.begin + reinterpret_cast<u64>(region.host);
    if (inside == kAllLanes) {
      as_lanes(access.host.data()) = as_lanes(addresses.row) + to_host;
    } else {
      blend(access.host.data(), inside, as_lanes(addresses.row) + to_host,
            as_lanes(access.host.data()));
    }
    if (const u64 stride = region.lane_stride()) {
      for (const unsigned lane : each{inside}) access.host[lane] += lane * stride;
    }
    access.region = inside == access.lanes() ? &region : nullptr;
    if (!access.region) {
      for (const unsigned lane : each{inside}) access.regions[lane] = &region;
    }
    lanes &= ~inside;
  }
}

void begin_access(Access& access, const Instruction& in, Mask whole, Mask partial) {
  access.whole = whole;
  access.partial = partial;
  access.flags = in.flags;
  access.region = nullptr;
  access.strays.lanes = 0;
  if (whole == kAllLanes) return;
  as_lanes(access.host.data()) = idle_address(in.flags);
}

void Local::reset(const std::string& name, u64 bytes, Space space, u64 window, u64 seed) {
  storage.resize(bytes * (space == Space::shared ? 1 : kLanes));
  std::ranges::fill(storage, uninitialized_byte(seed));
  region.name = name;
  region.space = space;
  region.begin = window_address(space, window);
  region.size = bytes;
  region.host = storage.data();
  region.definedness.reset(false);
}

Region* find_region(const Wave& wave, u64 address) {
  const u64 window = window_index(address);
  switch (space_of(address)) {
    case Space::global: return wave.launch->memory.find(address);
    case Space::arguments: return &wave.launch->arguments;
    case Space::shared:
      for (Local& variable : wave.group->shared) {
        if (window_index(variable.region.begin) == window) return &variable.region;
      }
      return nullptr;
    case Space::lane_private:
      if (window >= wave.private_count) return nullptr;
      return &wave.group->waves[wave.index]->privates[window].region;
    default: return nullptr;
  }
}

const Region* nearest_region(const Wave& wave, u64 address) {
  if (space_of(address) == Space::global) return wave.launch->memory.nearest(address);
  const Region* best = find_region(wave, address);
  if (best || space_of(address) != Space::shared) return best;
  for (const Local& variable : wave.group->shared) {
    if (!best || variable.region.distance(address) < best->distance(address))
      best = &variable.region;
  }
  return best;
}

Handler access_handler(const Instruction& in) {
  switch (in.op) {
    case Op::access: return access;
    case Op::buffer_access: return buffer_access;
    case Op::unset: return unset;
    case Op::allocate: return allocate;
    default: return nullptr;
  }
}

}  // namespace hipemu
