#include "memory/byte_set.hpp"

#include <algorithm>
#include <bit>

namespace hipemu {

ByteSet::Page& ByteSet::page_at(std::uint64_t index) {
  Recent& recent = recent_[(index * 0x9E3779B97F4A7C15 >> 32) % recent_.size()];
  if (!recent.page || recent.index != index) [[unlikely]]
    recent = {index, &pages_[index]};
  return *recent.page;
}

void ByteSet::clear() {
  if (!pages_.empty()) *this = {};
}

void ByteSet::insert(std::uint64_t address, std::uint64_t bytes) {
  while (bytes != 0) {
    const std::uint64_t count = std::min(bytes, 64 - address % 64);
    page_at(address / kPage)[address % kPage / 64] |= ~std::uint64_t{0} >> (64 - count)
                                                                               << address % 64;
    address += count;
    bytes -= count;
  }
}

std::vector<Range> ByteSet::within(std::uint64_t base, std::uint64_t bytes) const {
  std::vector<Range> ranges;
  const auto add = [&](std::uint64_t begin, std::uint64_t end) {
    begin = std::max(begin, base);
    end = std::min(end, base + bytes);
    if (begin >= end) return;
    if (ranges.empty() || ranges.back().offset + ranges.back().bytes != begin - base) {
      ranges.push_back({begin - base, 0});
    }
    ranges.back().bytes += end - begin;
  };
  const auto last = pages_.upper_bound((base + bytes) / kPage);
  for (auto page = pages_.lower_bound(base / kPage); page != last; ++page) {
    std::uint64_t address = page->first * kPage;
    for (std::uint64_t word : page->second) {
      while (word != 0) {
        const int first = std::countr_zero(word);
        add(address + first, address + first + std::countr_one(word >> first));
        word &= word + (word & -word);  // The carry clears the lowest run of ones.
      }
      address += 64;
    }
  }
  return ranges;
}

}  // namespace hipemu
