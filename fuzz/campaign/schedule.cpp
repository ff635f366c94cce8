#include "fuzz/campaign/schedule.hpp"

#include <algorithm>

namespace wavefuzz {
namespace {

// A turn starts a process and loads a corpus, which a longer one pays for better.
constexpr double shortest_turn = 0.25, first_turn = 1, longest_turn = 60;

}  // namespace

Schedule::Schedule(const std::vector<std::uint64_t>& cases, std::size_t seats, double seconds)
    : seconds_(seconds), is_crowded_(cases.size() > seats) {
  const std::size_t seats_each = (seats + cases.size() - 1) / cases.size();
  for (const std::uint64_t limit : cases)
    entries_.push_back({limit, limit / seats_each + (limit % seats_each != 0)});
  const double share = seconds * static_cast<double>(seats) / static_cast<double>(cases.size());
  turn_seconds_ = std::clamp(share / 3, shortest_turn, longest_turn);
}

bool Schedule::wants_turn(const Entry& entry, double elapsed) const {
  return !entry.retired && entry.cases_left > 0 && (!entry.started || elapsed + 0.05 < seconds_);
}

bool Schedule::is_over(double elapsed) const {
  return std::ranges::none_of(entries_,
                              [&](const Entry& entry) { return wants_turn(entry, elapsed); });
}

std::optional<Turn> Schedule::next(double elapsed) {
  Entry* chosen = nullptr;
  for (Entry& entry : entries_) {
    if (!wants_turn(entry, elapsed) || entry.holds > 0) continue;
    if (chosen == nullptr ||
        std::pair(entry.started, entry.charged) < std::pair(chosen->started, chosen->charged))
      chosen = &entry;
  }
  if (chosen == nullptr) return std::nullopt;
  const double left = std::max(seconds_ - elapsed, chosen->started ? 0 : shortest_turn);
  // A run that counts cases must not depend on the clock, or its seed would not repeat it.
  const bool is_brief = !chosen->started && is_crowded_ && chosen->cases_left > unlimited_cases / 2;
  const Turn turn{static_cast<std::size_t>(chosen - entries_.data()),
                  std::min({turn_seconds_, left, is_brief ? first_turn : longest_turn}),
                  std::min(chosen->cases_left, chosen->cases_per_turn)};
  chosen->started = true;
  chosen->charged += turn.seconds;
  chosen->cases_left -= turn.cases;
  return turn;
}

void Schedule::owe_turn(std::size_t target) {
  Entry& entry = entries_[target];
  entry.started = false;
  entry.cases_left = std::max<std::uint64_t>(entry.cases_left, 1);
  entry.cases_per_turn = std::max<std::uint64_t>(entry.cases_per_turn, 1);
}

void Schedule::finish(const Turn& turn, const TurnResult& result) {
  Entry& entry = entries_[turn.target];
  entry.cases_left += turn.cases - std::min(result.cases, turn.cases);
  const double price = result.fatal ? std::max(4 * result.seconds, turn_seconds_)
                                    : result.seconds / (result.new_coverage ? 3 : 1);
  entry.charged += price - turn.seconds;
}

}  // namespace wavefuzz
