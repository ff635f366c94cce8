// Shares a fuzzer's time between many small cases and a few large ones. Times are estimated from
// sizes and never read from a clock, so that a seed gives the same cases on every machine.
#pragma once

#include "fuzz/core/plan.hpp"

namespace wavefuzz {

/// Elements, and arithmetic at a discount.
double weight_of(const Tensors& tensors);

class Pace {
 public:
  /// The heaviest that the generator calls small.
  static constexpr double small_weight = 1 << 19;

  Pace(bool emulated, double device_bytes) : emulated_(emulated), device_bytes_(device_bytes) {}

  bool large_case_is_due() const { return credit_ > 0; }

  /// Whether a call is worth generating at all.
  bool affords(const Plan& plan) const;

  /// The cost of checking a call, but for what the emulator counts itself.
  double seconds(const Plan& plan) const;

  void spent(double seconds, bool on_large_case);

 private:
  bool emulated_;
  double device_bytes_;
  double credit_ = 0.5;
};

}  // namespace wavefuzz
