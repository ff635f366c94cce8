#include "memory/definedness.hpp"

#include <algorithm>

namespace hipemu {

void Definedness::reset(bool defined) {
  blank_ = !defined;
  as_of_ = launches_missed_;
  defined_runs_.clear();
  if (!pages_.empty()) pages_.clear();
}

bool Definedness::is_blank(std::uint64_t page) const {
  const auto after = defined_runs_.upper_bound(page);
  return blank_ && (after == defined_runs_.begin() || std::prev(after)->second <= page);
}

Definedness::Byte Definedness::get(std::uint64_t offset) const {
  const auto page = pages_.find(offset / kPage);
  if (page == pages_.end()) return {is_blank(offset / kPage) ? 0xFFU : 0U};
  return page->second.bytes[offset % kPage];
}

void Definedness::set(std::uint64_t offset, Byte byte) {
  const std::uint64_t index = offset / kPage;
  auto found = pages_.find(index);
  if (found == pages_.end()) {
    const bool was_blank = is_blank(index);
    if (byte.undefined_bits == 0 && !was_blank) return;
    found = pages_.try_emplace(index).first;
    if (was_blank) found->second.bytes.fill({0xFF});
    found->second.undefined = was_blank ? kPage : 0;
  }
  Page& page = found->second;
  Byte& old = page.bytes[offset % kPage];
  page.undefined += (byte.undefined_bits != 0) - (old.undefined_bits != 0);
  old = byte;
  if (page.undefined == 0) define_pages(index, index + 1);
}

void Definedness::define_pages(std::uint64_t first, std::uint64_t end) {
  if (end - first < pages_.size()) {
    for (std::uint64_t page = first; page < end; ++page) pages_.erase(page);
  } else {
    std::erase_if(pages_,
                  [&](const auto& page) { return page.first >= first && page.first < end; });
  }
  auto run = defined_runs_.upper_bound(end);
  while (run != defined_runs_.begin() && (--run)->second >= first) {
    first = std::min(first, run->first);
    end = std::max(end, run->second);
    run = defined_runs_.erase(run);
  }
  defined_runs_[first] = end;
}

void Definedness::define(std::uint64_t offset, std::uint64_t bytes) {
  if (all_defined()) return;
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    if (offset % kPage == 0 && end - offset >= kPage) {
      define_pages(offset / kPage, end / kPage);
      offset = end / kPage * kPage;
    } else {
      set(offset++, {});
    }
  }
}

}  // namespace hipemu
