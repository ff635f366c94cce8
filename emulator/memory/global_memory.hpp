// Which host addresses are device memory, and under what name.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "memory/region.hpp"

namespace hipemu {

class GlobalMemory {
 public:
  /// Makes memory that someone else owns reachable.
  Region& add(Region region);
  void remove(const void* base);
  /// Removes every region that starts in a range.
  void remove_within(const void* base, std::size_t bytes);

  /// Null if there is no room. Unused addresses surround each allocation.
  Region* allocate(std::size_t bytes, const char* kind);
  /// False unless `base` came from allocate. Its addresses are not reused for a long time.
  bool free(const void* base);
  void free_all() {
    while (!owned_.empty()) free(reinterpret_cast<void*>(*owned_.begin()));
  }
  bool owns(const void* base) const {
    return owned_.contains(reinterpret_cast<std::uintptr_t>(base));
  }
  std::uint64_t allocated_bytes() const { return allocated_bytes_; }

  /// A declared buffer hides the rest of the region that it lies in.
  void declare(Region buffer);
  void forget(const void* base);
  /// Gives their contents to the lazily filled buffers in a range.
  void fill(const void* base, std::size_t bytes);
  /// Settles every lazily filled buffer that it can. Returns whether that was all.
  bool settle();

  /// The region through which an address may be reached, if any.
  Region* find(std::uint64_t address);
  Region* find(const void* address) { return find(reinterpret_cast<std::uintptr_t>(address)); }
  /// The region that holds an address, even if a declared buffer hides it.
  Region* underlying(const void* address);

  /// What a stray address was most likely meant for. Null if nothing is near.
  const Region* nearest(std::uint64_t address);
  const Region* freed(std::uint64_t address) const;

 private:
  using Regions = std::map<std::uint64_t, Region>;
  bool is_narrowed(const Region& region) const;

  Regions regions_;
  Regions buffers_;
  std::set<std::uint64_t> owned_;
  std::deque<Region> quarantine_;
  std::uint64_t allocations_ = 0;
  std::uint64_t allocated_bytes_ = 0;
};

}  // namespace hipemu
