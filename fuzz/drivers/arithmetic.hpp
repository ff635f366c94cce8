#pragma once

#include "reference/arithmetic.hpp"
#include "wavefuzz/wavefuzz.hpp"

namespace drivers {

/// While the result lives, the reference computes as the target has declared that it does.
inline reference::Computing as_declared(const wf::Arguments& a) {
  const auto& [accumulator, rounding] = a.arithmetic();
  reference::Arithmetic arithmetic;
  if (!accumulator.empty()) arithmetic.accumulator = reference::format_named(accumulator);
  if (!rounding.empty()) arithmetic.rounding = reference::rounding_named(rounding);
  return reference::Computing(arithmetic);
}

}  // namespace drivers
