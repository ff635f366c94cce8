// What an operator declares for one call, before any data exists.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "wavefuzz/operator.hpp"

namespace wavefuzz {

/// Sizes are doubles wherever they are only weighed, since a generated one may pass 2^63.
double elements_of(const detail::TensorSpec& spec);
/// With the gaps of a strided one.
double stored_elements_of(const detail::TensorSpec& spec);
std::vector<std::int64_t> sizes_of(const Shape& shape);

inline bool is_read(const detail::TensorSpec& spec) {
  return spec.role == detail::TensorSpec::Role::input ||
         spec.role == detail::TensorSpec::Role::inout;
}
inline bool is_written(const detail::TensorSpec& spec) {
  return spec.role == detail::TensorSpec::Role::output ||
         spec.role == detail::TensorSpec::Role::inout;
}

/// Whether an input's declaration allows it this value.
bool admits(const detail::TensorSpec& spec, double value);

/// Thrown by an operator's check.
class BrokenProperty : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A quantity of a call whose powers of two are worth reaching.
struct Measure {
  enum Kind : std::uint8_t { elements, bytes, row_offset, axis, declared };
  Kind kind = elements;
  std::string subject;  ///< A tensor, or what the operator named.
  std::size_t index = 0;

  std::string name() const;
  /// Zero where the call lacks the subject.
  double of(const Tensors& tensors) const;
};

std::vector<Measure> measures_of(const Tensors& tensors);

/// The tensors at full size, with nothing repeating.
Tensors declare(const Params& params, std::uint64_t seed);

struct Plan {
  /// Only a huge call repeats, unless `always_repeats`.
  Plan(const Params& params, std::uint64_t seed, bool always_repeats = false);

  Tensors full;
  std::optional<Tensors> folded_tensors;  ///< Set if something repeats.

  double elements = 0, bytes = 0, work = 0;
  double table_elements = 0;  ///< Of tensors given by a formula, which the host must spell out.
  double folded_elements = 0, folded_work = 0;

  /// What the reference sees.
  const Tensors& folded() const { return folded_tensors ? *folded_tensors : full; }

  /// Whether the reference runs on slices, and not on the folded tensors.
  bool is_sliced() const { return folded_tensors && full.slicing.step != 0; }

  bool is_approximate() const;
};

}  // namespace wavefuzz
