// The state of a running wave and workgroup.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <variant>
#include <vector>

#include "executor/lanes.hpp"
#include "memory/region.hpp"
#include "program/program.hpp"

namespace hipemu {

struct Launch;
struct Routine;
struct Workgroup;

/// The last access of a wave, once it has been checked.
struct Access {
  /// A lane that takes no part points at scratch memory, so that copying needs no mask.
  alignas(64) std::array<u64, kLanes> host;
  Mask whole = 0;
  Mask partial = 0;  ///< A buffer's bound cut these lanes short, to `kept` bytes.
  std::array<u8, kLanes> kept;
  Region* region = nullptr;  ///< Null if the lanes differ in region.
  std::array<Region*, kLanes> regions;
  u8 flags = 0;
  /// With flag::hides_data: the lanes for which a bound dropped real data, and a note on that.
  Mask hidden = 0;
  std::string note;
  /// Lanes that read outside every shared variable. They get zeros, and are at fault if they use
  /// them.
  struct Strays {
    Mask lanes = 0;
    unsigned bytes = 0;
    std::array<u64, kLanes> addresses;
  } strays;

  Mask lanes() const { return whole | partial; }
  std::byte* at(unsigned lane) const { return reinterpret_cast<std::byte*>(host[lane]); }
  Region& region_of(unsigned lane) const { return region ? *region : *regions[lane]; }
  u64 offset_of(unsigned lane) const { return at(lane) - region_of(lane).host; }

  /// How many of the bytes that a read, write or atomic names are in fact accessed.
  unsigned bytes_of(unsigned lane, const Instruction& part) const {
    if (!has_lane(partial, lane)) return part.size;
    return std::clamp<std::int64_t>(kept[lane] - part.imm, 0, part.size);
  }
};

/// A shared or private variable.
struct Local {
  Region region;
  std::vector<std::byte> storage;

  void reset(const std::string& name, u64 bytes, Space space, u64 window, u64 seed);
};

/// Lanes that are waiting for the rest of their wave to reach a block.
struct Waiting {
  u32 block;
  Mask lanes;
};

struct Frame {
  const Routine* routine = nullptr;
  u32 block = 0;
  u32 first_row = 0;
  u32 first_waiting = 0;
  u32 first_private = 0;
};

struct Wave {
  std::array<std::byte*, 8> banks{};
  Mask active = 0;
  Mask launched = 0;
  Launch* launch = nullptr;
  Workgroup* group = nullptr;
  u32 index = 0;                   ///< In its workgroup.
  const Block* barrier = nullptr;  ///< The one it is waiting at.
  /// Where the instructions that are running end. Observing can begin in their midst, and moves
  /// this back, so that the usual loop needs no test of its own.
  const Instruction* unobserved_end = nullptr;
  bool observed = false;      ///< By the launch's checkers.
  mutable u32 followers = 0;  ///< A bit for each of them that sees all its instructions.
  bool saturates = false;
  bool stalled = false;  ///< It has polled memory again and seen nothing new.

  Frame frame;
  std::vector<Waiting> waiting;  ///< Within a frame, the earliest block is last.
  std::vector<std::pair<Frame, Mask>> callers;
  std::vector<Row> stack;
  std::deque<Local> privates;
  u32 private_count = 0;

  Access access;
  std::array<u64, 8> recent_polls{};
  u32 poll_count = 0;
  u32 poll_site = 0;
  u64 polled = 0;  ///< A host address.
  std::map<unsigned, std::vector<std::variant<u64, std::string>>> printing;
  std::array<Row, kWaveRows> rows;

  template <class T>
  T* row(Reg reg) const {
    std::byte* bytes = banks[static_cast<unsigned>(reg.bank())] + reg.row() * kRowBytes;
    return static_cast<T*>(__builtin_assume_aligned(bytes, 64));
  }
  u64 value(Reg reg, unsigned lane) const {
    return reg.wide() ? row<u64>(reg)[lane] : row<u32>(reg)[lane];
  }
  const Block& block() const;
};

struct Workgroup {
  u32 slot = 0;   ///< Tells the resident workgroups apart, and is reused.
  u64 index = 0;  ///< In the grid, with x fastest.
  u64 time = 0;
  std::vector<Local> shared;
  std::vector<std::unique_ptr<Wave>> waves;  ///< The launch says how many are in use.
  std::vector<Wave*> at_barrier;
  u32 unfinished = 0;
};

enum class Pause { preempted, stalled, barrier, finished };

/// Puts a wave at the start of the launch's kernel.
void start(Wave& wave);

/// Runs until the wave cannot go on, or the launch's time reaches `deadline`.
Pause resume(Wave& wave, u64 deadline);

}  // namespace hipemu
