// From a call of a case to what its tensors hold before and after it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "fuzz/data/tensor_image.hpp"
#include "fuzz/model/case.hpp"
#include "fuzz/model/limit.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {

/// What outputs, scratch and canaries hold in the first and second run of a case. As floats and as
/// indices, one is large and negative and the other larger and positive, or NaN.
inline constexpr std::array<unsigned char, 2> poisons{0xcb, 0x7f};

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
  Worth worth = Worth::empty;  ///< Of `after`.
};

struct PreparedCall {
  Plan plan;
  std::vector<PreparedTensor> tensors;

  /// Whether a target that did nothing at all would be wrong.
  bool changes_something() const;
};

/// Draws the inputs and runs the reference. Throws TooLarge if the tensors exceed `device_bytes`,
/// or the folded call is too much for the host.
std::vector<PreparedCall> prepare(const Case& c, double device_bytes);

/// The first call of a small case, folded or sliced as a huge one would be. Nothing if it cannot
/// be.
std::optional<PreparedCall> prepare_as_if_huge(const Case& c);

/// Why the tensors would not fit `device_bytes`, or the folded call is too much for the host.
std::optional<TooLarge> why_too_large(const Plan& plan, double device_bytes);

/// `memory` holds each of the tensors. Refuses a reference that changes an input, since the target
/// would be given the changed one.
void run_reference(const Tensors& tensors, std::vector<Bytes>& memory);

}  // namespace wavefuzz
