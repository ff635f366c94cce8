// The seats of a campaign: which are left, and who may use each.
#pragma once

#include <atomic>
#include <deque>

#include "fuzz/targets/replay.hpp"

namespace wavefuzz {

/// Whether its GPU can still be opened, and keeps what is written to it.
bool is_healthy(const Seat& seat);

class Seats {
 public:
  struct Place {
    explicit Place(Seat seat) : seat(std::move(seat)) {}
    const Seat seat;
    std::atomic<bool> lost = false, fuzzing = false;
    std::atomic<int> borrowers = 0;  ///< While there are any, it ends its turn and starts none.
  };

  explicit Seats(const std::vector<Seat>& seats) : places(seats.begin(), seats.end()) {}

  bool all_lost() const;

  /// Whether the first other GPU that can judge the case passes it.
  bool another_passes(const Seat& own, const BuiltTarget& target, const Json& c);

  std::deque<Place> places;
};

}  // namespace wavefuzz
