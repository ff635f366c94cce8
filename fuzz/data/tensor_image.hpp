#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "fuzz/data/block.hpp"
#include "wavefuzz/tensors.hpp"

namespace wavefuzz {

using Bytes = std::vector<unsigned char>;

/// What every byte of a tensor holds, at a cost that follows its folded size.
struct Image {
  std::uint64_t size = 0;
  int element_bytes = 1;
  std::vector<Block> blocks{};
  Bytes folded{};
  Bytes specified{};  ///< If not empty, nonzero at each byte of `folded` that is to be compared.
  std::function<std::int64_t(std::int64_t)> formula{};  ///< If set, in place of the three above.
  std::uint64_t sliced_bytes = 0;  ///< If not 0, all that the reference's slices cover.
  /// Under the bounded contract, the least and the greatest that each element of `folded` may be.
  std::array<Bytes, 2> bounds{};

  /// These take whole elements.
  void read(std::uint64_t offset, std::uint64_t bytes, void* to) const;
  void read_specified(std::uint64_t offset, std::uint64_t bytes, void* to) const;
  void read_bounds(std::uint64_t offset, std::uint64_t bytes, void* low, void* high) const;
  /// The end of the block at `offset` if none of it is to be compared, and otherwise `offset`.
  std::uint64_t skip_unspecified(std::uint64_t offset) const;
};

/// How the memory of a tensor folds. Empty parts get no block.
std::vector<Block> blocks_of(const detail::TensorSpec& spec, const std::vector<Shape>& parts);

}  // namespace wavefuzz
