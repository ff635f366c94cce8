// Checks the addresses of an access against the bounds of what they point to.
#pragma once

#include "executor/launch.hpp"

namespace hipemu {

/// Where the lanes of an access point: `base` plus the lane's entry in a row.
struct Addresses {
  const u64* row;
  u64 base;

  u64 operator[](unsigned lane) const { return base + row[lane]; }
  /// The lanes that lie at most `reach` bytes after `begin`.
  [[gnu::always_inline]] Mask within(u64 begin, u64 reach) const {
    return mask_of(as_lanes(row) + (base - begin) <= reach);
  }
};

/// Points every lane at scratch memory, until it is located.
void begin_access(Access& access, const Instruction& instruction, Mask whole, Mask partial);

/// Finds the host memory of each of `lanes`, one region at a time. Usually there is just one.
void locate(Wave& wave, const Instruction& instruction, Addresses addresses, Mask lanes,
            unsigned bytes);

void buffer_access(Wave& wave, const Instruction& instruction);

/// Ends the launch for an access that lies in no region, or writes to one that is read-only.
[[noreturn]] void report_stray(Culprit culprit, u64 address, unsigned bytes, u8 flags);

/// "read", "write" or "atomic update".
const char* verb(u8 flags);

}  // namespace hipemu
