// Checks the addresses of an access against the bounds of what they point to.
#include <fmt/core.h>

#include "executor/launch.hpp"

namespace hipemu {
namespace {

alignas(64) const std::array<std::byte, kLargestAccess> kZeros{};
alignas(64) std::array<std::byte, kLargestAccess> sink;

const char* verb(u8 flags) {
  return !(flags & flag::writes) ? "read" : flags & flag::reads ? "atomic update" : "write";
}

[[noreturn]] void report_stray(Culprit culprit, u64 address, unsigned bytes, u8 flags) {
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

void fill_lazily(Wave& wave, Region& region, const Lanes<u64>& offsets, Mask lanes,
                 unsigned bytes) {
  constexpr u64 kChunk = LazyContents::kChunk;
  while (lanes != 0) {
    const u64 offset = offsets[first_lane(lanes)];
    wave.launch->time += region.lazy->touch(offset, bytes);
    const u64 chunk = offset / kChunk * kChunk;
    lanes &= (lanes - 1) & mask_of(offsets - chunk > kChunk - bytes);
  }
}

/// Finds the host memory of each of `lanes`, one region at a time. Usually there is just one.
[[gnu::always_inline]] inline void locate(Wave& wave, const Instruction& in,
                                          const Lanes<u64>& addresses, Mask lanes, unsigned bytes) {
  Access& access = wave.access;
  Region*& recent = wave.launch->recent_regions[in.site % 64];
  while (lanes != 0) {
    const unsigned lane = first_lane(lanes);
    const u64 address = addresses[lane];
    Region* region = recent && recent->holds(address, bytes) ? recent : find_region(wave, address);
    if (!region || !region->holds(address, bytes) ||
        (in.flags & flag::writes && !region->writable)) {
      report_stray({wave, lane, in.site}, address, bytes, in.flags);
    }
    if (region->space == Space::global) recent = region;

    Lanes<u64> offsets = addresses - region->begin;
    const Mask inside = lanes & mask_of(offsets <= region->size - bytes);
    if (region->lazy && !region->lazy->complete())
      fill_lazily(wave, *region, offsets, inside, bytes);
    if (const u64 stride = region->lane_stride()) {
      for (unsigned i = 0; i < kLanes; ++i) offsets[i] += i * stride;
    }
    blend(access.host.data(), inside, offsets + reinterpret_cast<u64>(region->host),
          as_lanes(access.host.data()));
    access.region = inside == access.lanes() ? region : nullptr;
    if (!access.region) {
      for (const unsigned i : each{inside}) access.regions[i] = region;
    }
    lanes &= ~inside;
  }
}

void begin_access(Access& access, const Instruction& in, Mask whole, Mask partial) {
  access.whole = whole;
  access.partial = partial;
  access.flags = in.flags;
  access.region = nullptr;
  if (whole == kAllLanes) return;
  const std::byte* idle = in.flags & flag::writes ? sink.data() : kZeros.data();
  as_lanes(access.host.data()) = reinterpret_cast<u64>(idle);
}

void access(Wave& wave, const Instruction& in) {
  begin_access(wave.access, in, wave.active, 0);
  locate(wave, in, as_lanes(wave.row<u64>(in.a)) + static_cast<u64>(in.imm), wave.active, in.size);
}

/// Kernels mask lanes by giving them a huge offset. What tells is a bound that hides real data.
void note_dropped(Wave& wave, const Instruction& in, const Lanes<u64>& offsets, Mask dropped,
                  u64 base, u64 bound) {
  Launch& launch = *wave.launch;
  const Region* region = launch.recent_regions[in.site % 64];
  if (!region || !region->holds(base, 1)) region = launch.memory.find(base);
  if (!region) return;
  const u64 available = region->begin + region->size - base;
  dropped &= mask_of(offsets + in.size <= available);
  if (dropped == 0 || launch.notes.contains(in.site)) return;
  launch.notes[in.site] = fmt::format(
      "{}: a buffer resource's bound of {} bytes dropped a {} at offset {}, though {} has {} bytes "
      "from the resource's base",
      launch.module.location(in.site), bound, verb(in.flags), +offsets[first_lane(dropped)],
      describe(*region), available);
}

/// The bound of a raw buffer, in bytes.
u64 bound_of(Culprit culprit, u64 low, u64 high) {
  const u32 records = high;
  const u32 flags = high >> 32;
  const bool is_rdna = culprit.wave.launch->wave_size() == 32;
  const u32 check = is_rdna ? flags >> 28 & 3 : 3;
  const bool adds_lane_number = flags >> 23 & 1;
  if (low >> 48 != 0 || adds_lane_number || check < 2) {
    report(culprit, "unsupported",
           fmt::format("the emulator models only raw buffer resources, not one with stride field "
                       "{:#x} and flags {:#x}",
                       low >> 48, flags));
  }
  return check == 3 || records == 0 ? records : u64{1} << 40;
}

void buffer_access(Wave& wave, const Instruction& in) {
  const Lanes<u64>& low = as_lanes(wave.row<u64>(in.a));
  const Lanes<u64>& high = as_lanes(wave.row<u64>(in.b));
  auto offsets = __builtin_convertvector(as_lanes(wave.row<u32>(in.c)), Lanes<u64>);
  if (in.imm)
    offsets += __builtin_convertvector(as_lanes(wave.row<u32>(slot(0, false))), Lanes<u64>);

  // The compiler serves lanes with different descriptors one descriptor at a time.
  Mask whole = 0;
  Mask partial = 0;
  for (Mask left = wave.active; left != 0;) {
    const unsigned lane = first_lane(left);
    const Mask lanes = left & mask_of(low == low[lane]) & mask_of(high == high[lane]);
    const u64 bound = bound_of({wave, lane, in.site}, low[lane], high[lane]);
    const Mask dropped = lanes & mask_of(offsets + in.size > bound);
    whole |= lanes & ~dropped;
    left &= ~lanes;
    if (dropped == 0) continue;
    note_dropped(wave, in, offsets, dropped, low[lane], bound);
    if ((in.flags & flag::reads) && (in.flags & flag::writes)) continue;  // An atomic is one unit.
    for (const unsigned cut : each{dropped & mask_of(offsets + 4 <= bound)}) {
      partial |= lane_bit(cut);
      wave.access.kept[cut] = (bound - offsets[cut]) / 4 * 4;
    }
  }
  begin_access(wave.access, in, whole, partial);
  offsets += low;
  for (Mask left = whole | partial; left != 0;) {
    const bool is_whole = has_lane(whole, first_lane(left));
    const Mask lanes = is_whole ? whole : lane_bit(first_lane(left));
    locate(wave, in, offsets, lanes, is_whole ? in.size : wave.access.kept[first_lane(left)]);
    left &= ~lanes;
  }
}

void allocate(Wave& wave, const Instruction& in) {
  if (wave.private_count == kWindows) {
    report({wave, first_lane(wave.active), in.site}, "stack-overflow", "too many private arrays");
  }
  if (wave.private_count == wave.privates.size()) wave.privates.emplace_back();
  Local& variable = wave.privates[wave.private_count];
  const auto& [name, bytes] = wave.launch->module.program.privates[in.imm];
  variable.reset(name, bytes, Space::lane_private, wave.private_count++);
  as_lanes(wave.row<u64>(in.out)) = variable.region.begin;
}

}  // namespace

void Local::reset(const std::string& name, u64 bytes, Space space, u64 window) {
  storage.resize(bytes * (space == Space::shared ? 1 : kLanes));
  std::ranges::fill(storage, kUninitializedByte);
  region.name = name;
  region.space = space;
  region.begin = window_address(space, window);
  region.size = bytes;
  region.host = storage.data();
  region.definedness.reset(space != Space::shared);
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
    case Op::allocate: return allocate;
    default: return nullptr;
  }
}

}  // namespace hipemu
