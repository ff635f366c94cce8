#pragma once

#include <cstdint>

namespace hipemu {

/// SplitMix64. The standard distributions differ between libraries, and a seed must replay
/// anywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t below(std::uint64_t limit) {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return static_cast<unsigned __int128>(bits ^ bits >> 31) * limit >> 64;
  }

 private:
  std::uint64_t state_;
};

}  // namespace hipemu
