// How much of a call the emulator runs. A reproducer records the same choices.
#pragma once

#include <cmath>
#include <vector>

#include "fuzz/model/plan.hpp"
#include "fuzz/oracles/checking.hpp"

namespace wavefuzz {

/// In the emulator's steps of about 10 ns; hipemu/control.hpp says what each bounds.
struct Budget {
  std::uint64_t whole, sample, unsampled, workgroup, planned = 0;
};

/// What one workgroup gets at first. A call that needs more is examined, since it may be endless.
inline constexpr std::uint64_t first_workgroup_steps = 20'000'000;

/// A launch that cannot be sampled may take this many times what one workgroup may.
inline constexpr double launch_allowance = 2.5;

inline Budget budget_for(const Plan& plan, Effort effort) {
  constexpr std::uint64_t ms = 100'000;
  // A call this slight is never sampled. Even one tile of a GEMM has much declared work.
  const bool is_slight = plan.elements <= 1 << 16 && plan.work <= 1 << 20;
  if (is_slight && effort != Effort::replaying) return {2000 * ms, 2000 * ms, 2000 * ms, 2000 * ms};
  if (is_slight) return {20'000 * ms, 20'000 * ms, 20'000 * ms, 20'000 * ms};
  switch (effort) {
    // Without the last limit, a few costly samples take most of the time that large cases have.
    case Effort::fuzzing: return {100 * ms, 2 * ms, 500 * ms, 200 * ms, 15 * ms};
    case Effort::shrinking: return {100 * ms, 20 * ms, 2500 * ms, 1000 * ms};
    default: return {1500 * ms, 200 * ms, 60'000 * ms, 20'000 * ms};
  }
}

/// The places in a grid, from 0 to 1, at which some tensor's offset passes 2^31 or 2^32.
inline std::vector<double> focus_for(const Plan& plan) {
  std::vector<double> focus;
  for (const detail::TensorSpec& spec : plan.full.specs) {
    for (const double size : {elements_of(spec), elements_of(spec) * size_of(spec.dtype)}) {
      for (const double boundary : {0x1p31, 0x1p32}) {
        if (size > boundary) focus.push_back(boundary / size);
      }
    }
  }
  return focus;
}

}  // namespace wavefuzz
