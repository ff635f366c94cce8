// Where the lanes of a transfer lie in their one region, so that a checker can often judge them all
// at once.
#pragma once

#include <numeric>

#include "executor/wave.hpp"

namespace hipemu {

/// The offsets from the first byte that is touched to the end of the last.
struct Reach {
  u64 begin = ~u64{0};
  u64 end = 0;
  bool is_dense = false;  ///< Known to have no gap.

  bool overlaps(const Reach& other) const { return begin < other.end && other.begin < end; }
  void extend(const Reach& other) {
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// The access must have one region, and at least one lane.
inline Reach reach_of(const Access& access, const Instruction& in) {
  alignas(64) static constexpr auto kLaneNumbers = [] {
    std::array<u64, kLanes> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  const Mask lanes = access.lanes();
  const unsigned first = first_lane(lanes), count = std::popcount(lanes);
  const u64 start = access.offset_of(first) + in.imm;
  const Lanes<u64>& addresses = as_lanes(access.host.data());
  if (access.partial == 0 && lanes >> first == low_bits(count)) {
    const auto bases = addresses - as_lanes(kLaneNumbers.data()) * u64{in.size};
    if ((mask_of(bases != bases[first]) & lanes) == 0)
      return {start, start + u64{count} * in.size, true};
  }
  // A lane that takes no part counts as the first that does.
  alignas(64) std::array<u64, kLanes> offsets;
  blend<u64>(offsets.data(), lanes, addresses - access.host[first] + start, Lanes<u64>(start));
  return {__builtin_reduce_min(as_lanes(offsets.data())),
          __builtin_reduce_max(as_lanes(offsets.data())) + in.size};
}

}  // namespace hipemu
