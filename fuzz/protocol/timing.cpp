#include "fuzz/protocol/timing.hpp"

#include <utility>

namespace wavefuzz {

double Timing::total_seconds() const {
  double total = 0;
  for (const auto& [activity, spent] : seconds) total += spent;
  return total;
}

Timing& Timing::operator+=(const Timing& other) {
  checked += other.checked;
  for (const auto& [activity, spent] : other.seconds) seconds[activity] += spent;
  return *this;
}

void Stopwatch::turn_to(Activity next) {
  const Clock::time_point now = Clock::now();
  if (activity_ == Activity::compiling) compiling_ += now - since_;
  spent_[static_cast<std::size_t>(std::exchange(activity_, next))] +=
      now - std::exchange(since_, now);
}

void Stopwatch::lap(Timing& timing) {
  turn_to(activity_);
  for (std::size_t i = 0; i < spent_.size(); ++i) {
    timing.seconds[std::string(activity_names[i])] +=
        std::chrono::duration<double>(std::exchange(spent_[i], {})).count();
  }
}

}  // namespace wavefuzz
