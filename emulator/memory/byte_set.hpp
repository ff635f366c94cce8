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
  void clear();

  /// Those among `bytes` bytes from `base`, as offsets from it: ascending and merged.
  std::vector<Range> within(std::uint64_t base, std::uint64_t bytes) const;

 private:
  static constexpr std::uint64_t kPage = 4096;
  using Page = std::array<std::uint64_t, kPage / 64>;

  struct Recent {
    std::uint64_t index = 0;
    Page* page = nullptr;
  };

  Page& page_at(std::uint64_t index);

  std::map<std::uint64_t, Page> pages_;
  /// By a hash of the index. Each lane of a wave may be writing to a page of its own.
  std::array<Recent, 1024> recent_{};
};

}  // namespace hipemu
