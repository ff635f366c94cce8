// Shares a fuzzer's time between many small cases and a few large ones. What may be generated
// follows from sizes alone. A run that counts cases also estimates what it has spent, so that a
// seed gives the same cases on every machine; a timed run measures it.
#pragma once

#include "fuzz/model/plan.hpp"

namespace wavefuzz {

/// Elements, and arithmetic at a discount.
double weight_of(const Tensors& tensors);

class Pace {
 public:
  /// The heaviest that the generator calls small.
  static constexpr double small_weight = 1 << 19;

  Pace(bool emulated, double device_bytes) : emulated_(emulated), device_bytes_(device_bytes) {}

  /// An operator may have no large case, and searching for one costs many small ones. So after
  /// many chances that gave none, there are fewer.
  bool large_case_is_due() const {
    return credit_ > 0 && (missed_chances_ < 64 || missed_chances_ % 16 == 0);
  }

  bool has_credit() const { return credit_ > 0; }

  /// How many large cases may wait in a queue at once: more, the further they are behind.
  std::size_t most_queued() const { return credit_ > 0.1 ? 4 : 1; }

  Pace for_small_cases() const;
  double device_bytes() const { return device_bytes_; }

  /// Whether a call is worth generating at all. `is_rare` is for the rare, largest ones.
  bool affords(const Plan& plan, bool is_rare = false) const;

  /// The same, for the one call that first takes a tensor past a boundary.
  bool affords_once(const Plan& plan) const;

  /// The cost of checking a call, but for what the emulator counts itself.
  double seconds(const Plan& plan) const;

  double launch_seconds(double workgroups) const { return emulated_ ? 0 : 5e-10 * workgroups; }

  /// The emulator samples only a call's last launch, and earlier ones mostly work on index tables.
  /// So calls with long tables are afforded for as long as enough of them are not skipped.
  void learn(const Plan& plan, bool skipped);

  void spent(double seconds, bool on_large_case);

 private:
  bool emulated_;
  double device_bytes_;
  double credit_ = 0.02;
  std::uint64_t missed_chances_ = 0;  ///< Small cases in a row while there was credit.
  int table_credit_ = 3;
};

}  // namespace wavefuzz
