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

Definedness::Page& Definedness::recent_page() {
  if (!recent_.page) {
    recent_.page = &pages_[recent_.index];
    if (recent_.blank) recent_.page->undefined_bits.fill(0xFF);
    recent_.page->undefined = recent_.blank ? kPage : 0;
  }
  return *recent_.page;
}

bool Definedness::scan(std::uint64_t offset, std::uint64_t bytes) {
  for (const std::uint64_t end = offset + bytes; offset < end; offset += kPage - offset % kPage) {
    look_at(offset / kPage);
    std::uint8_t undefined = recent_.blank && !recent_.page;
    if (recent_.page) {
      const std::uint8_t* bits = &recent_.page->undefined_bits[offset % kPage];
      const std::uint64_t count = std::min(end - offset, kPage - offset % kPage);
      for (std::uint64_t i = 0; i < count; ++i) undefined |= bits[i];
    }
    if (undefined != 0) return false;
  }
  return true;
}

void Definedness::set(std::uint64_t offset, Byte byte) {
  if (byte.undefined_bits == 0) return define_within_page(offset, 1);
  look_at(offset / kPage);
  Page& page = recent_page();
  std::uint8_t& bits = page.undefined_bits[offset % kPage];
  page.undefined += bits == 0;
  bits = byte.undefined_bits;
  if (!page.origins && byte.origin != 0)
    page.origins = std::make_unique<std::array<std::uint32_t, kPage>>();
  if (page.origins) (*page.origins)[offset % kPage] = byte.origin;
}

void Definedness::define_within_page(std::uint64_t offset, std::uint64_t bytes) {
  const std::uint64_t index = offset / kPage;
  look_at(index);
  if (!recent_.page && !recent_.blank) return;
  Page& page = recent_page();
  std::uint8_t* bits = &page.undefined_bits[offset % kPage];
  std::uint16_t defined = 0;
  for (std::uint64_t i = 0; i < bytes; ++i) defined += bits[i] != 0;
  if (defined == 0) return;
  std::fill_n(bits, bytes, 0);
  page.undefined -= defined;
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
      const std::uint64_t count = std::min(end - offset, kPage - offset % kPage);
      define_within_page(offset, count);
      offset += count;
    }
  }
}

}  // namespace hipemu
