// A tensor's elements as a few runs, in which a pattern comes over and over.
#pragma once

#include <optional>

#include "fuzz/data/tensor_image.hpp"

namespace wavefuzz {

struct Run {
  std::uint64_t first = 0, count = 0;
  std::vector<std::uint64_t> pattern{};  ///< As bits.
  std::uint64_t step = 0;                ///< Added with each repetition, to integers only.
};

/// Elements in no run are zero. Nothing if the image is too large to search, and not regular.
std::optional<std::vector<Run>> runs_of(const Image& image, DType dtype);

}  // namespace wavefuzz
