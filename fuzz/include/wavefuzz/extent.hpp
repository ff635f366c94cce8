// Huge cases are checked whole by making their independent axes repeat. The target runs on the full
// tensors; the reference runs on folded ones, which hold a single period of each axis and its tail.
#pragma once

#include <cstdint>
#include <vector>

namespace wavefuzz {

/// The length of an axis: `repeats` equal stretches of `period` items, then `tail` items more.
struct Extent {
  std::int64_t period = 0;
  std::int64_t repeats = 1;
  std::int64_t tail = 0;

  Extent(std::int64_t length = 0) : period(length) {}
  Extent(std::int64_t period, std::int64_t repeats, std::int64_t tail)
      : period(period), repeats(repeats), tail(tail) {}

  std::int64_t size() const { return period * repeats + tail; }
  std::int64_t folded_size() const { return period + tail; }

  /// Where item `i` lies once the axis is folded.
  std::int64_t fold(std::int64_t i) const {
    return i < period * repeats ? i % period : i - period * (repeats - 1);
  }

  Extent operator*(std::int64_t n) const { return {period * n, repeats, tail * n}; }

  /// How many tiles cover the axis. `tile` must divide the step that it repeats with.
  Extent tiles(std::int64_t tile) const {
    return {(period + tile - 1) / tile, repeats, (tail + tile - 1) / tile};
  }
};

/// An axis of the size that `Tensors::sliced` names.
struct SlicedExtent : Extent {
  /// For an input of which each slice needs `n` items past its own, as in a stencil.
  Extent operator+(std::int64_t n) const { return {period, repeats, tail + n}; }
};

using Shape = std::vector<Extent>;

/// `count` indices into an axis, with duplicates. Folding a position folds its value.
class Picks {
 public:
  Picks(std::uint64_t seed, Extent count, Extent below)
      : seed_(seed), count_(count), below_(below) {}

  std::int64_t at(std::int64_t position) const;

  /// True for about `percent` of the positions, alike in every period.
  bool among(std::int64_t position, std::int64_t percent) const;

 private:
  std::uint64_t seed_;
  Extent count_, below_;
};

/// The items of an axis in some order, about `dropped_percent` of them left out. Folding a position
/// folds its item. Cheap to make: the order is computed when it is read.
class Shuffle {
 public:
  Shuffle(std::uint64_t seed, Extent items, std::int64_t dropped_percent);

  Extent count() const { return kept_; }
  std::int64_t at(std::int64_t position) const;
  std::int64_t position_of(std::int64_t item) const;  ///< -1 for a dropped item.

 private:
  std::int64_t stretch(std::int64_t i) const;
  std::int64_t within_period(std::int64_t i, bool inverse) const;

  std::uint64_t seed_;
  Extent items_, kept_;
  mutable std::vector<std::int64_t> period_[2];  ///< One period and its inverse, once asked for.
};

}  // namespace wavefuzz
