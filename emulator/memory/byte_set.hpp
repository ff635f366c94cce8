#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "hipemu/control.hpp"

namespace hipemu {

/// A set of addresses, at one bit each for the pages that have any.
class ByteSet {
 public:
  void insert(std::uint64_t address, std::uint64_t bytes);

  /// Those among `bytes` bytes from `base`, as offsets from it: ascending and merged.
  std::vector<Range> within(std::uint64_t base, std::uint64_t bytes) const;

 private:
  static constexpr std::uint64_t kPage = 4096;
  using Page = std::array<std::uint64_t, kPage / 64>;

  std::map<std::uint64_t, Page> pages_;
  std::uint64_t recent_index_ = 0;
  Page* recent_ = nullptr;
};

}  // namespace hipemu
