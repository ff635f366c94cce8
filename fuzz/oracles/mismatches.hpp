// The result of comparing a tensor, in a form that a kernel can update.
#pragma once

#include <cstdint>

#include "fuzz/model/element.hpp"

namespace wavefuzz {

struct Mismatches {
  static constexpr std::uint64_t bands = 32;

  unsigned long long count = 0;
  unsigned long long first = ~0ULL;  ///< An element's index.
  unsigned picture[bands] = {};
  /// The most of its bounds that an accepted element has used, in parts of `whole_bound`.
  unsigned worst = 0;
  static constexpr unsigned whole_bound = 1 << 20;
};

/// A tensor seen as rows and columns, each cut into at most 32 bands.
struct Picture {
  std::uint64_t rows = 1, columns = 1;

  WAVEFUZZ_ANYWHERE static std::uint64_t band(std::uint64_t i, std::uint64_t n) {
    return n <= Mismatches::bands ? i : i * Mismatches::bands / n;
  }
  WAVEFUZZ_ANYWHERE std::uint64_t row_band(std::uint64_t element) const {
    return band(element / columns, rows);
  }
  WAVEFUZZ_ANYWHERE unsigned column_bit(std::uint64_t element) const {
    return 1U << band(element % columns, columns);
  }
};

}  // namespace wavefuzz
