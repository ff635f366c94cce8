// Which target a seat fuzzes next, and for how long.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "fuzz/core/requests.hpp"

namespace wavefuzz {

struct Turn {
  std::size_t target;
  double seconds;
  std::uint64_t cases;
  std::uint64_t number = 0;  ///< Among all of the node's turns. Its seed follows from that.
};

struct TurnResult {
  double seconds = 0;
  std::uint64_t cases = 0;
  bool new_coverage = false;
  bool fatal = false;        ///< It cost a worker.
  bool hung = false;         ///< The worker had to be killed.
  bool is_untraced = false;  ///< Its failure could not be traced to one of the cases in flight.
  bool is_hopeless = false;  ///< As in Fuzz::Result.
};

class Schedule {
 public:
  /// `cases` holds each target's limit. `seconds` may be infinite.
  Schedule(const std::vector<std::uint64_t>& cases, std::size_t seats, double seconds);

  /// Nothing once the run is over, or while every target with work left is held. Each target gets
  /// one turn however short the run, so that none goes unchecked. Where targets wait for seats,
  /// that turn is brief, so that a run which is cut short has checked them all.
  std::optional<Turn> next(double elapsed);
  bool is_over(double elapsed) const;
  void finish(const Turn& turn, const TurnResult& result);

  /// A held target waits, as for triage. Holds nest.
  void hold(std::size_t target, int change) { entries_[target].holds += change; }
  /// The target gets another turn, however late, and whatever is left of its cases.
  void owe_turn(std::size_t target);
  void retire(std::size_t target) { entries_[target].retired = true; }

 private:
  struct Entry {
    std::uint64_t cases_left, cases_per_turn;
    double charged = 0;  ///< Seconds had, discounted where they paid off.
    int holds = 0;
    bool started = false, retired = false;
  };
  bool wants_turn(const Entry& entry, double elapsed) const;

  std::vector<Entry> entries_;
  double seconds_, turn_seconds_;
  bool is_crowded_;
};

}  // namespace wavefuzz
