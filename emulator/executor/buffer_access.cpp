// Raw buffer resources. An access past the bound is dropped in silence, one dword at a time.
#include <fmt/core.h>

#include "executor/access.hpp"

namespace hipemu {
namespace {

/// Following a value slows its wave down, and a place that drops used values soon shows it.
constexpr u32 kMostWatchedDrops = 16;

/// Kernels mask lanes by giving them a huge offset. What tells is a bound that hides real data.
/// Returns whether that is a read, whose note is left only if its value is used.
bool note_dropped(Wave& wave, const Instruction& in, const u64* offsets, Mask dropped, u64 base,
                  u64 bound) {
  Launch& launch = *wave.launch;
  const Region* region = launch.recent_regions[in.site % 64];
  if (!region || !region->holds(base, 1)) region = launch.memory.find(base);
  if (!region) return false;
  const u64 available = region->begin + region->size - base;
  dropped &= mask_of(as_lanes(offsets) + in.size <= available);
  if (dropped == 0 || launch.notes.contains(in.site)) return false;
  const bool only_reads = !(in.flags & flag::writes);
  if (only_reads && ++launch.watched_drops[in.site] > kMostWatchedDrops) return false;
  (only_reads ? wave.access.note : launch.notes[in.site]) = fmt::format(
      "{}: a buffer resource's bound of {} bytes dropped a {} at offset {}, though {} has {} bytes "
      "from the resource's base",
      launch.module.location(in.site), bound, verb(in.flags), offsets[first_lane(dropped)],
      describe(*region), available);
  wave.access.hidden = dropped;
  return only_reads;
}

/// The bound of a raw buffer, in bytes.
u64 bound_of(Culprit culprit, u64 low, u64 high) {
  const u32 records = high;
  const u32 flags = high >> 32;
  const u32 check = culprit.wave.launch->chip().descriptor_selects_check ? flags >> 28 & 3 : 3;
  const bool adds_lane_number = flags >> 23 & 1;
  if (low >> 48 != 0 || adds_lane_number || check < 2) {
    report(culprit, kUnsupported,
           fmt::format("the emulator models only raw buffer resources, not one with stride field "
                       "{:#x} and flags {:#x}",
                       low >> 48, flags));
  }
  return check == 3 || records == 0 ? records : u64{1} << 40;
}

}  // namespace

void buffer_access(Wave& wave, const Instruction& in) {
  const u64* low = wave.row<u64>(in.a);
  const u64* high = wave.row<u64>(in.b);
  alignas(64) std::array<u64, kLanes> row;
  Lanes<u64>& offsets = as_lanes(row.data());
  offsets = __builtin_convertvector(as_lanes(wave.row<u32>(in.c)), Lanes<u64>);
  if (in.imm)
    offsets += __builtin_convertvector(as_lanes(wave.row<u32>(slot(0, false))), Lanes<u64>);

  // The compiler serves lanes with different descriptors one descriptor at a time.
  Mask whole = 0;
  Mask partial = 0;
  bool hides_data = false;
  for (Mask left = wave.active; left != 0;) {
    const unsigned lane = first_lane(left);
    const Mask lanes =
        left & mask_of(((as_lanes(low) ^ low[lane]) | (as_lanes(high) ^ high[lane])) == 0);
    const u64 bound = bound_of({wave, lane, in.site}, low[lane], high[lane]);
    const Mask dropped = lanes & mask_of(offsets + in.size > bound);
    whole |= lanes & ~dropped;
    left &= ~lanes;
    if (dropped == 0) continue;
    hides_data |= note_dropped(wave, in, row.data(), dropped, low[lane], bound);
    if ((in.flags & flag::reads) && (in.flags & flag::writes)) continue;  // An atomic is one unit.
    for (const unsigned cut : each{dropped & mask_of(offsets + 4 <= bound)}) {
      partial |= lane_bit(cut);
      wave.access.kept[cut] = (bound - row[cut]) / 4 * 4;
    }
  }
  begin_access(wave.access, in, whole, partial);
  if (hides_data) {
    wave.access.flags |= flag::hides_data;
    watch_dropped_reads(wave);
  }
  offsets += as_lanes(low);
  locate(wave, in, {row.data(), 0}, whole, in.size);
  for (const unsigned cut : each{partial}) {
    locate(wave, in, {row.data(), 0}, lane_bit(cut), wave.access.kept[cut]);
  }
}

}  // namespace hipemu
