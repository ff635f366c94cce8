#include "memory/definedness.hpp"

#include <algorithm>

namespace hipemu {

void Definedness::reset(bool defined) {
  blank_ = !defined;
  as_of_ = launches_missed_;
  recent_ = {};
  defined_runs_.clear();
  if (!pages_.empty()) pages_.clear();
}

Definedness::Recent Definedness::look_up(std::uint64_t page) {
  if (const auto found = pages_.find(page); found != pages_.end()) return {page, &found->second};
  const auto after = defined_runs_.upper_bound(page);
  return {page, nullptr,
          blank_ && (after == defined_runs_.begin() || std::prev(after)->second <= page)};
}

void Definedness::set(std::uint64_t offset, Byte byte) {
  const std::uint64_t index = offset / kPage;
  look_at(index);
  if (!recent_.page) {
    if (byte.undefined_bits == 0 && !recent_.blank) return;
    recent_.page = &pages_[index];
    if (recent_.blank) recent_.page->bytes.fill({0xFF});
    recent_.page->undefined = recent_.blank ? kPage : 0;
  }
  Page& page = *recent_.page;
  Byte& old = page.bytes[offset % kPage];
  page.undefined += (byte.undefined_bits != 0) - (old.undefined_bits != 0);
  old = byte;
  if (page.undefined == 0) define_pages(index, index + 1);
}

void Definedness::define_pages(std::uint64_t first, std::uint64_t end) {
  recent_ = {};
  if (end - first < pages_.size()) {
    for (std::uint64_t page = first; page < end; ++page) pages_.erase(page);
  } else {
    std::erase_if(pages_,
                  [&](const auto& page) { return page.first >= first && page.first < end; });
  }
  auto run = defined_runs_.upper_bound(end);
  while (run != defined_runs_.begin() && std::prev(run)->second >= first) {
    --run;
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
