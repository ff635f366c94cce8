#include "fuzz/core/pace.hpp"

#include <algorithm>

namespace wavefuzz {

double weight_of(const Tensors& tensors) {
  double elements = 0;
  for (const detail::TensorSpec& spec : tensors.specs) elements += elements_of(spec);
  return elements + tensors.declared_work / 16;
}

double Pace::seconds(const Plan& plan) const {
  const double host = 1e-4 + 8e-9 * plan.folded_elements + 3e-10 * plan.folded_work;
  if (emulated_) return host;
  return host + 2e-8 * plan.table_elements + plan.bytes / 2e11 + plan.work / 1e12;
}

bool Pace::affords(const Plan& plan) const {
  // The emulator runs every launch but the last whole, and those mostly work on index tables.
  if (emulated_ && plan.table_elements > 1 << 22) return false;
  return plan.bytes <= device_bytes_ && seconds(plan) <= (emulated_ ? 0.1 : 0.4);
}

void Pace::spent(double seconds, bool on_large_case) {
  credit_ = std::min(credit_ + (on_large_case ? -seconds : seconds), 1.0);
}

}  // namespace wavefuzz
