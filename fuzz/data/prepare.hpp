// From a call of a case to what its tensors hold before and after it.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/data/expectation.hpp"
#include "fuzz/model/case.hpp"
#include "fuzz/model/limit.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {

/// What a match with the expected contents of an output says about the target.
enum class Worth : std::uint8_t {
  empty,        ///< It has no elements.
  unspecified,  ///< The reference gives none of them a value.
  not_finite,   ///< All are NaN; or under a bound, NaN or infinite.
  loose,        ///< The bound would accept zeros, or what the tensor held before the call.
  telling,
};

struct PreparedTensor {
  detail::TensorSpec spec;
  std::uint64_t bytes = 0;
  std::optional<Image> before;  ///< Poison if absent.
  std::optional<Image> after;   ///< For outputs. An input must stay as it was.
  Contract contract;
  Worth worth = Worth::empty;                ///< Of `after`.
  std::uint64_t ill_posed = 0, bounded = 0;  ///< Of the elements that the reference saw.
};

struct PreparedCall {
  Plan plan;
  std::vector<PreparedTensor> tensors;
  std::vector<Bytes> drawn{};  ///< The folded tensors before the call, if the operator has a check.

  /// Of its most telling output.
  Worth worth() const;
  /// Whether a target that did nothing at all would be wrong.
  bool changes_something() const;
};

/// Draws the inputs and runs the reference. Throws TooLarge if the tensors exceed `device_bytes`,
/// or the folded call is too much for the host.
std::vector<PreparedCall> prepare(const Case& c, double device_bytes,
                                  const Leniency& leniency = {});

/// The first call of a small case, folded or sliced as a huge one would be. Nothing if it cannot
/// be.
std::optional<PreparedCall> prepare_as_if_huge(const Case& c);

/// Why the tensors would not fit `device_bytes`, or the folded call is too much for the host.
std::optional<TooLarge> why_too_large(const Plan& plan, double device_bytes);

}  // namespace wavefuzz
