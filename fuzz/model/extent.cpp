// Index tables that stay consistent under folding. Stored cases depend on every choice made here.
#include "wavefuzz/extent.hpp"

#include <bit>
#include <utility>

#include "fuzz/base/random.hpp"

namespace wavefuzz {
namespace {

/// A permutation of [0, n), or its inverse: a Feistel network, repeated until it lands in range.
std::int64_t permute(std::uint64_t seed, std::int64_t n, std::int64_t i, bool inverse) {
  constexpr int rounds = 4;
  const int half = (std::bit_width(static_cast<std::uint64_t>(n - 1)) + 1) / 2;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  auto x = static_cast<std::uint64_t>(i);
  do {
    std::uint64_t left = x >> half, right = x & mask;
    if (inverse) std::swap(left, right);
    for (int r = 0; r < rounds; ++r) {
      left ^= mix(seed + (inverse ? rounds - 1 - r : r), right) & mask;
      std::swap(left, right);
    }
    if (inverse) std::swap(left, right);
    x = left << half | right;
  } while (x >= static_cast<std::uint64_t>(n));
  return static_cast<std::int64_t>(x);
}

}  // namespace

std::int64_t Picks::at(std::int64_t position) const {
  const std::int64_t last = below_.folded_size() - 1;
  if (last < 0) return 0;
  const std::int64_t place = count_.fold(position);
  const std::uint64_t h = mix(seed_, place);

  // Both ends of the axis are picked from both ends of the table, and often in between.
  const bool first = place == 0;
  const bool at_end = first || place == count_.folded_size() - 1;
  const std::uint64_t style = at_end ? (seed_ + first) % 2 : h % 16;
  if (style == 0) return below_.size() - 1;
  if (style == 1) return 0;
  const auto item = static_cast<std::int64_t>((style == 2 ? mix(seed_) : h >> 4) % (last + 1));
  const std::int64_t stretch =
      item < below_.period ? mix(h, position) % below_.repeats : below_.repeats - 1;
  return item + stretch * below_.period;
}

bool Picks::among(std::int64_t position, std::int64_t percent) const {
  return static_cast<std::int64_t>(mix(~seed_, count_.fold(position)) % 100) < percent;
}

Shuffle::Shuffle(std::uint64_t seed, Extent items, std::int64_t dropped_percent)
    : seed_(seed), items_(items) {
  const auto rounding = static_cast<std::int64_t>(mix(seed) % 100);
  const auto kept = [&](std::int64_t n) { return n - (n * dropped_percent + rounding) / 100; };
  kept_ = {kept(items.period), items.repeats, kept(items.tail)};
}

/// Stretches come in order or in reverse, so that either end of the table reaches either end.
std::int64_t Shuffle::stretch(std::int64_t i) const {
  return seed_ % 2 == 0 ? i : items_.repeats - 1 - i;
}

std::int64_t Shuffle::within_period(std::int64_t i, bool inverse) const {
  if (items_.repeats == 1) return permute(seed_, items_.period, i, inverse);
  std::vector<std::int64_t>& table = period_[inverse];
  while (std::ssize(table) <= i)
    table.push_back(permute(seed_, items_.period, std::ssize(table), inverse));
  return table[i];
}

std::int64_t Shuffle::at(std::int64_t position) const {
  const std::int64_t into_tail = position - kept_.period * kept_.repeats;
  if (into_tail >= 0) {
    return items_.period * items_.repeats + permute(~seed_, items_.tail, into_tail, false);
  }
  return items_.period * stretch(position / kept_.period) +
         within_period(position % kept_.period, false);
}

std::int64_t Shuffle::position_of(std::int64_t item) const {
  const std::int64_t into_tail = item - items_.period * items_.repeats;
  if (into_tail >= 0) {
    const std::int64_t place = permute(~seed_, items_.tail, into_tail, true);
    return place < kept_.tail ? kept_.period * kept_.repeats + place : -1;
  }
  const std::int64_t place = within_period(item % items_.period, true);
  return place < kept_.period ? kept_.period * stretch(item / items_.period) + place : -1;
}

}  // namespace wavefuzz
