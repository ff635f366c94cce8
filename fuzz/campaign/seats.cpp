#include "fuzz/campaign/seats.hpp"

#include <algorithm>

#include "fuzz/campaign/finally.hpp"
#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

/// A large case may find the memory taken, and then has the turn there ended.
Status judge_as_guest(Seats::Place& place, const BuiltTarget& target, const Json& c) {
  const Status status = replay_one(place.seat, target, c, Effort::shrinking).status;
  if (status != Status::skipped) return status;
  ++place.borrowers;
  const Finally give_back([&] { --place.borrowers; });
  while (place.fuzzing) wait_for_input({});
  return replay_one(place.seat, target, c, Effort::shrinking).status;
}

}  // namespace

bool is_healthy(const Seat& seat) {
  try {
    if (seat.platform != Platform::emulator) ask(seat, {}, CheckHealth{});
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Seats::all_lost() const {
  return std::ranges::all_of(places, [](const Place& place) { return place.lost.load(); });
}

bool Seats::another_passes(const Seat& own, const BuiltTarget& target, const Json& c) {
  for (Place& place : places) {
    if (place.seat.gpu == own.gpu || place.lost) continue;
    try {
      const Status status = judge_as_guest(place, target, c);
      return status == Status::passed || status == Status::partial;
    } catch (const Error&) {
      continue;  // That GPU's own thread will find out what is wrong with it.
    }
  }
  return false;
}

}  // namespace wavefuzz
