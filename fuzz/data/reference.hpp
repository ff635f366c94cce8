// Calling an operator's reference and its check.
#pragma once

#include <array>
#include <optional>

#include "fuzz/data/tensor_image.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {

/// What outputs, scratch and canaries hold in the first and second run of a case. As floats and as
/// indices, one is large and negative and the other larger and positive, or NaN.
inline constexpr std::array<unsigned char, 2> poisons{0xcb, 0x7f};

using Numbers = std::vector<double>;

/// `memory` holds each of the tensors, in its own type. Refuses a reference that changes an input,
/// since the target would be given the changed one. If an output is approximate, the reference runs
/// in fp64, and this returns each output before it was rounded.
std::vector<Numbers> run_reference(const Tensors& tensors, std::vector<Bytes>& memory);

/// Runs a reference in other types than its tensors have, and on inputs that are slightly off.
class WideReference {
 public:
  struct Way {
    std::optional<DType> real_type{};  ///< Without one, the tensors keep their own.
    double nudge = 0;                  ///< The most that an input moves, relative to its size.
    double noise = 0;  ///< The same for intermediate values, where it can follow that.
    std::uint64_t seed = 0;
  };

  /// Both must outlive it.
  WideReference(const Tensors& tensors, const std::vector<Bytes>& drawn);

  /// Returns the numbers of each output. `results` gets each output in its own type.
  std::vector<Numbers> run(const Way& way, std::vector<Bytes>* results = nullptr) const;

 private:
  const Tensors* tensors_;
  const std::vector<Bytes>* drawn_;
  std::vector<Numbers> inputs_;  ///< Of those that are widened.
};

/// What the operator's check objects to in `memory`, if anything.
std::optional<std::string> run_check(const Tensors& tensors, std::vector<Bytes>& memory);

}  // namespace wavefuzz
