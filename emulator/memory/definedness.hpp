// Which bits of a region have never been given a value.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <unordered_map>

namespace hipemu {

class Definedness {
 public:
  struct Byte {
    std::uint32_t undefined_bits : 8 = 0;
    std::uint32_t origin : 24 = 0;  ///< The checker's, for bits copied here. 0 if never written.
  };

  /// Forgets all writes. Takes no memory, whatever the size of the region.
  void reset(bool defined);
  bool all_defined() const { return !blank_ && pages_.empty(); }

  Byte get(std::uint64_t offset) {
    look_at(offset / kPage);
    const Page* page = recent_.page;
    if (!page) return {recent_.blank ? 0xFFU : 0U};
    const std::uint8_t bits = page->undefined_bits[offset % kPage];
    return {bits, bits != 0 && page->origins ? (*page->origins)[offset % kPage] : 0};
  }
  bool is_defined(std::uint64_t offset, std::uint64_t bytes) {
    look_at(offset / kPage);
    std::uint64_t word = 0;
    if (!recent_.page || bytes > sizeof word || offset % kPage > kPage - sizeof word)
      return scan(offset, bytes);
    std::memcpy(&word, &recent_.page->undefined_bits[offset % kPage], sizeof word);
    return std::countr_zero(word) / 8U >= bytes;
  }
  void set(std::uint64_t offset, Byte byte);
  void define(std::uint64_t offset, std::uint64_t bytes);

  /// Writes by a launch without checkers go unseen, so anything older must count as defined.
  static void miss_a_launch() { ++launches_missed_; }
  void catch_up() {
    if (as_of_ != launches_missed_) reset(true);
  }

 private:
  static constexpr std::uint64_t kPage = 1024;
  struct Page {
    std::array<std::uint8_t, kPage> undefined_bits;
    std::unique_ptr<std::array<std::uint32_t, kPage>> origins;  ///< Null while all are 0.
    int undefined;  ///< How many bytes have such bits. A page that reaches 0 is dropped.
  };
  static inline std::uint64_t launches_missed_ = 0;

  /// Neighbouring lanes ask about neighbouring bytes, so the last page is remembered.
  struct Recent {
    std::uint64_t index = ~std::uint64_t{0};
    Page* page = nullptr;
    bool blank = false;
  };
  void look_at(std::uint64_t page) {
    if (page != recent_.index) recent_ = look_up(page);
  }
  Recent look_up(std::uint64_t page);
  /// Returns whether all these bytes are defined.
  bool scan(std::uint64_t offset, std::uint64_t bytes);
  /// The page that was last looked at, which is listed from now on.
  Page& recent_page();
  void define_within_page(std::uint64_t offset, std::uint64_t bytes);
  void define_pages(std::uint64_t first, std::uint64_t end);

  bool blank_ = false;  ///< Whether a page is undefined unless listed below.
  std::map<std::uint64_t, std::uint64_t> defined_runs_;  ///< Disjoint: first page, and end.
  Recent recent_;
  std::uint64_t as_of_ = 0;
  std::unordered_map<std::uint64_t, Page> pages_;  ///< These override the rest.
};

}  // namespace hipemu
