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
    const bool may_wait = launch_.kernel.communicates;
    if (first_ == end_) {
      first_ = dispatched_;
      dispatched_ +=
          std::min({room, launch_.group_count() - first_, may_wait ? kMostWaiting : room});
      end_ = dispatched_;
    }
    if (first_ == end_) return std::nullopt;
    return may_wait && launch_.time > kLongestWait ? first_++ : --end_;
  }

 private:
  // Workgroups that wait for earlier ones take memory and time. These bound what this order adds to
  // a launch, which must not pass for a hang.
  static constexpr u64 kMostWaiting = 64;
  static constexpr u64 kLongestWait = 20'000'000;

  const Launch& launch_;
  u64 dispatched_ = 0;
  u64 first_ = 0, end_ = 0;  ///< Dispatched, but not begun.
};

}  // namespace hipemu
