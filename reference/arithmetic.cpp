#include "reference/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

namespace reference {
namespace {

thread_local Arithmetic in_force;

}  // namespace

Rounding rounding_named(std::string_view name) {
  if (name == "nearest_even") return Rounding::nearest_even;
  if (name == "nearest_away") return Rounding::nearest_away;
  if (name == "toward_zero") return Rounding::toward_zero;
  throw std::invalid_argument("unknown rounding " + std::string(name));
}

Computing::Computing(const Arithmetic& arithmetic) : outer_(std::exchange(in_force, arithmetic)) {}
Computing::~Computing() { in_force = outer_; }
const Arithmetic& Computing::current() { return in_force; }

float narrowed(Format format, Rounding rounding, float value) {
  if (format == Format::fp32 || !std::isfinite(value) || value == 0) return value;
  const bool half = format == Format::fp16;
  const int last_place = std::max(std::ilogb(value), half ? -14 : -126) - (half ? 10 : 7);
  const float places = std::ldexp(value, -last_place);
  const float whole = rounding == Rounding::toward_zero    ? std::trunc(places)
                      : rounding == Rounding::nearest_away ? std::round(places)
                                                           : std::nearbyint(places);
  const float result = std::ldexp(whole, last_place), largest = half ? 65504 : 0x1.fep127f;
  if (std::abs(result) <= largest) return result;
  return std::copysign(rounding == Rounding::toward_zero ? largest : INFINITY, value);
}

void hold(Format format, std::span<float> values, Rounding rounding) {
  format = in_force.accumulator.value_or(format);
  rounding = in_force.rounding.value_or(rounding);
  if (rounding == Rounding::nearest_even) return round_to(format, values);
  for (float& value : values) value = narrowed(format, rounding, value);
}

}  // namespace reference
