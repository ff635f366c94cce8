// Stored cases depend on mix and hash_text: they can never change.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace wavefuzz {

/// SplitMix64's finalizer.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  return mix(seed + 0x9e3779b97f4a7c15 * (value + 1));
}

constexpr std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0) {
  for (const char c : text) seed = mix(seed, static_cast<unsigned char>(c));
  return seed;
}

/// The generator's choices. The standard distributions differ between libraries; these do not.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : seed_(mix(seed)) {}

  std::uint64_t next() { return mix(seed_, drawn_++); }
  std::int64_t below(std::uint64_t n) { return static_cast<std::int64_t>(next() % n); }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool one_in(std::uint64_t n) { return below(n) == 0; }

  /// Every power of two in the range is about as likely as any other.
  std::int64_t log_between(std::int64_t low, std::int64_t high) {
    const auto span = static_cast<std::uint64_t>(high - low);
    const std::int64_t bits = below(std::bit_width(span) + 1);
    if (bits == 0) return low;
    const std::uint64_t least = std::uint64_t{1} << (bits - 1);
    const std::uint64_t most = span < 2 * least ? span : 2 * least - 1;
    return low + static_cast<std::int64_t>(least) + below(most - least + 1);
  }

  template <class Range>
  auto& pick(Range& range) {
    return range[below(std::size(range))];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace wavefuzz
