// Where the bytes of a full tensor lie in its folded copy. Device code and reproducers include
// this.
#pragma once

#include <cstdint>

#include "fuzz/model/element.hpp"

namespace wavefuzz {

/// One array of a tensor. Its last axis counts bytes.
struct Block {
  struct Axis {
    std::uint64_t period, repeats, tail;
  };
  static constexpr int max_rank = 5;

  std::uint64_t offset;  ///< In the full tensor.
  std::uint64_t bytes;
  std::uint64_t source;  ///< In the folded tensor.
  int rank;
  Axis axes[max_rank];

  struct Run {
    std::uint64_t source, bytes;
    std::uint64_t again;  ///< How many whole periods of the last axis follow it.
  };

  /// The folded bytes that match this block's from `at` on, as far as they are contiguous.
  WAVEFUZZ_ANYWHERE Run locate(std::uint64_t at) const {
    Run run{source, 0, 0};
    std::uint64_t stride = 1;
    for (int a = rank - 1; a >= 0; --a) {
      const Axis& axis = axes[a];
      const std::uint64_t repeated = axis.period * axis.repeats;
      const std::uint64_t outer = a == 0 ? 0 : at / (repeated + axis.tail);
      const std::uint64_t i = at - outer * (repeated + axis.tail);
      const std::uint64_t stretch = i < repeated ? i / axis.period : axis.repeats - 1;
      const std::uint64_t folded = i - stretch * axis.period;
      if (a == rank - 1) {
        run.again = axis.repeats - 1 - stretch;
        run.bytes = axis.period + (run.again == 0 ? axis.tail : 0) - folded;
      }
      run.source += folded * stride;
      stride *= axis.period + axis.tail;
      at = outer;
    }
    return run;
  }
};

}  // namespace wavefuzz
