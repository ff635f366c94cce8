// Runs later workgroups before earlier ones, as far as a device that dispatches them in ascending
// order could: any that it holds together may begin in any order.
#pragma once

#include <algorithm>
#include <optional>

#include "executor/launch.hpp"

namespace hipemu {

class Reversal {
 public:
  explicit Reversal(const Launch& launch) : launch_(launch) {}

  /// `room` is how many more workgroups the device holds. Those of a batch that have not begun have
  /// their room already, so a kernel that can end on the hardware does so here.
  std::optional<u64> next(u64 room) {
    if (!has_backlog()) {
      const u64 batch = ascends_ ? 1 : launch_.kernel.communicates ? kMostWaiting : room;
      first_ = dispatched_;
      end_ = dispatched_ += std::min({room, batch, launch_.group_count() - dispatched_});
    }
    if (!has_backlog()) return std::nullopt;
    if (!launch_.kernel.communicates) since_ = launch_.time;
    return ascends_ ? first_++ : --end_;
  }

  /// Whether some workgroups have been passed over.
  bool has_backlog() const { return first_ != end_; }

  /// Waiting for those must not pass for a hang, and not every wait can be told from work. So in
  /// time the order ascends again. Returns true once, when it does.
  bool gives_up() {
    if (ascends_ || !has_backlog() || launch_.time < since_ + kLongestWait) return false;
    return ascends_ = true;
  }

 private:
  static constexpr u64 kMostWaiting = 64;  ///< Each takes memory, and time to poll.
  static constexpr u64 kLongestWait = 20'000'000;

  const Launch& launch_;
  u64 dispatched_ = 0;
  u64 first_ = 0, end_ = 0;  ///< The backlog.
  u64 since_ = 0;            ///< Only time after this may have gone to waiting.
  bool ascends_ = false;
};

}  // namespace hipemu
