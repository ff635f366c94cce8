// One launch of a kernel, and how it ends early.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "checkers/checker.hpp"
#include "executor/module.hpp"
#include "hipemu/control.hpp"
#include "memory/byte_set.hpp"

namespace hipemu {

using Extents = std::array<u32, 3>;

/// Time is the sum of the costs of the blocks that ran, in notional nanoseconds.
inline constexpr u64 kStepTime = 10;

struct Launch {
  Module& module;
  const Kernel& kernel;
  GlobalMemory& memory;
  const Settings& settings;
  Extents grid;
  Extents block;
  u32 dynamic_shared_bytes;
  u64 resident_limit;  ///< How many workgroups the device holds at once.

  std::vector<std::byte> argument_bytes{};
  Region arguments{};
  Checkers checkers{};
  Uses* uses = nullptr;                ///< The first of those, if there are any.
  std::map<u32, u32> watched_drops{};  ///< By site: how many dropped reads have been followed.
  std::array<Region*, 64> recent_regions{};  ///< By site. An access rarely changes buffer.
  std::map<u32, std::string> notes{};        ///< By site.
  ByteSet* written = nullptr;  ///< Kept only if the launch may turn out to be sampled.
  u64 time = 0;
  u64 reported_time = 0;                       ///< When Settings::on_progress was last called.
  u64 workgroup_time = 0, unsampled_time = 0;  ///< As in Outcome.
  u64 idle_polls = 0;                          ///< Since any wave last saw something new.

  u64 group_count() const { return u64{grid[0]} * grid[1] * grid[2]; }
  u32 group_size() const { return block[0] * block[1] * block[2]; }
  const Chip& chip() const { return module.program.chip(); }
  u32 wave_size() const { return chip().wave_size; }
  u32 waves_per_group() const { return (group_size() + wave_size() - 1) / wave_size(); }

  /// Takes a pointer to each of the kernel's arguments.
  void bind(void* const* values);

  /// Runs all workgroups, or a sample. Throws Diagnostic or OverBudget.
  Extent run();

  /// "(x, y, z)"
  std::string group_name(u64 index) const;
};

struct OverBudget {};

/// Where something went wrong.
struct Culprit {
  const Wave& wave;
  unsigned lane;
  u32 site;
};

/// Ends the launch with a diagnostic.
[[noreturn]] void report(Culprit culprit, std::string kind, const std::string& what,
                         std::string buffer = {});

/// As `report`, unless the settings ignore this kind or a line that the message names. A harmless
/// kind that they ignore leaves a note.
void object_to(Culprit culprit, std::string kind, const std::string& what, std::string buffer = {});

std::string demangle(const std::string& symbol);

/// Such as "shared array tile".
std::string describe(const Region& region);
/// The name for Diagnostic::buffer.
inline std::string name_of(const Region* region) { return region ? region->name : ""; }

/// The region that holds an address, as this wave sees it, or null.
Region* find_region(const Wave& wave, u64 address);
/// The region that a stray address was most likely meant for, or null.
const Region* nearest_region(const Wave& wave, u64 address);

}  // namespace hipemu
