// Where a fuzzer's time goes.
#pragma once

#include <array>
#include <chrono>
#include <map>
#include <string>

#include "fuzz/base/json.hpp"

namespace wavefuzz {

struct Timing {
  std::uint64_t checked = 0;                ///< Cases; the time includes that of the others.
  std::map<std::string, double> seconds{};  ///< By activity.

  double total_seconds() const;
  Timing& operator+=(const Timing& other);
};
WAVEFUZZ_JSON_FIELDS(Timing, checked, seconds)

/// What the thread that drives the device is doing. A GPU runs behind it, so there `target` is the
/// launcher alone, and `comparing` includes the wait for the kernels.
enum class Activity : std::uint8_t {
  generating,
  reference,
  filling,
  target,
  comparing,
  feedback,
  compiling
};
inline constexpr std::array<std::string_view, 7> activity_names{
    "generating", "reference", "filling", "target", "comparing", "feedback", "compiling"};

class Stopwatch {
 public:
  void turn_to(Activity next);
  /// Since it was made.
  double compiling_seconds() const { return std::chrono::duration<double>(compiling_).count(); }
  /// Moves all the time since the last lap to `timing`.
  void lap(Timing& timing);

 private:
  using Clock = std::chrono::steady_clock;

  Activity activity_ = Activity::feedback;
  Clock::duration compiling_{};
  Clock::time_point since_ = Clock::now();
  std::array<Clock::duration, activity_names.size()> spent_{};
};

}  // namespace wavefuzz
