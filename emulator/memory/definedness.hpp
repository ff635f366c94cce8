// Which bits of a region have never been given a value.
#pragma once

#include <array>
#include <cstdint>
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

  Byte get(std::uint64_t offset) const;
  void set(std::uint64_t offset, Byte byte);
  void define(std::uint64_t offset, std::uint64_t bytes);

  /// Writes by a launch without checkers go unseen, so anything older must count as defined.
  static void miss_a_launch() { ++launches_missed_; }
  void catch_up() {
    if (as_of_ != launches_missed_) reset(true);
  }

 private:
  static constexpr std::uint64_t kPage = 1024;
  using Page = std::array<Byte, kPage>;
  static inline std::uint64_t launches_missed_ = 0;

  bool blank_ = false;  ///< Whether a page that is not listed is undefined.
  std::uint64_t as_of_ = 0;
  std::unordered_map<std::uint64_t, std::unique_ptr<Page>> pages_;  ///< Null is all defined.
};

}  // namespace hipemu
