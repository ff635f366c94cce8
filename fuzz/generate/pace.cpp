#include "fuzz/generate/pace.hpp"

#include <algorithm>

namespace wavefuzz {
namespace {

bool has_long_tables(const Plan& plan) { return plan.table_elements > 1 << 19; }

}  // namespace

double weight_of(const Tensors& tensors) {
  double elements = 0;
  for (const detail::TensorSpec& spec : tensors.specs)
    elements += std::max(elements_of(spec), stored_elements_of(spec));
  return elements + tensors.declared_work / 16;
}

Pace Pace::for_small_cases() const {
  Pace pace = *this;
  pace.credit_ = 0;
  return pace;
}

// The rates are those of a server core and an H200, to within a factor of two or so.
double Pace::seconds(const Plan& plan) const {
  const double reference = 8e-9 * plan.folded_elements + 3e-10 * plan.folded_work;
  if (emulated_) return 2e-4 + reference;
  const double device = 2e-8 * plan.table_elements + plan.bytes / 2.5e11 + plan.work / 1e12;
  const bool overlaps = weight_of(plan.full) <= small_weight;
  return 1e-4 + device + (overlaps ? reference / 8 : 2 * reference);
}

bool Pace::affords(const Plan& plan, bool is_rare) const {
  const double scale = is_rare ? 5 : 1;
  if (emulated_ && has_long_tables(plan) && table_credit_ <= 0 && !is_rare) return false;
  return plan.bytes <= device_bytes_ && seconds(plan) <= scale * (emulated_ ? 0.03 : 0.08);
}

bool Pace::affords_once(const Plan& plan) const {
  return plan.bytes <= device_bytes_ && seconds(plan) <= 1;
}

void Pace::learn(const Plan& plan, bool skipped) {
  if (has_long_tables(plan)) table_credit_ = std::clamp(table_credit_ + (skipped ? -1 : 2), -2, 8);
}

void Pace::spent(double seconds, bool on_large_case) {
  missed_chances_ = on_large_case ? 0 : missed_chances_ + (credit_ > 0);
  credit_ = std::min(credit_ + (on_large_case ? -seconds : seconds), 1.0);
}

}  // namespace wavefuzz
