#include "memory/definedness.hpp"

namespace hipemu {

void Definedness::reset(bool defined) {
  blank_ = !defined;
  as_of_ = launches_missed_;
  if (!pages_.empty()) pages_.clear();
}

Definedness::Byte Definedness::get(std::uint64_t offset) const {
  const auto page = pages_.find(offset / kPage);
  if (page == pages_.end()) return {blank_ ? 0xFFU : 0U};
  return page->second ? (*page->second)[offset % kPage] : Byte{};
}

void Definedness::set(std::uint64_t offset, Byte byte) {
  if (byte.undefined_bits == 0 && all_defined()) return;
  const auto [page, is_new] = pages_.try_emplace(offset / kPage);
  if (!page->second) {
    const bool was_blank = is_new && blank_;
    if (byte.undefined_bits == 0 && !was_blank) return;
    page->second = std::make_unique<Page>();
    if (was_blank) page->second->fill({0xFF});
  }
  (*page->second)[offset % kPage] = byte;
}

void Definedness::define(std::uint64_t offset, std::uint64_t bytes) {
  if (all_defined()) return;
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    if (offset % kPage == 0 && end - offset >= kPage) {
      pages_[offset / kPage] = nullptr;
      offset += kPage;
    } else {
      set(offset++, {});
    }
  }
}

}  // namespace hipemu
