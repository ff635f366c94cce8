// A target may compute in another type, or round in another way, than its operator's own.
#pragma once

#include <optional>

#include "reference/numbers.hpp"

namespace reference {

enum class Rounding : std::uint8_t { nearest_even, nearest_away, toward_zero };

Rounding rounding_named(std::string_view name);

/// What is absent stays as the operator has it.
struct Arithmetic {
  std::optional<Format> accumulator{};  ///< Holds every product and partial sum.
  std::optional<Rounding> rounding{};   ///< From fp32 to a narrower format.
};

/// While it lives, references on this thread compute with `arithmetic`.
class Computing {
 public:
  explicit Computing(const Arithmetic& arithmetic);
  ~Computing();
  Computing(const Computing&) = delete;
  Computing& operator=(const Computing&) = delete;

  static const Arithmetic& current();

 private:
  Arithmetic outer_;
};

/// `value` as `format` holds it.
float narrowed(Format format, Rounding rounding, float value);

/// Rounds products or partial sums, which the operator itself holds in `format`.
void hold(Format format, std::span<float> values, Rounding rounding = Rounding::nearest_even);

}  // namespace reference
