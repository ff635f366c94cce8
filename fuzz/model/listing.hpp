// The values that a case gives an input, in place of drawing them.
#pragma once

#include <optional>

#include "fuzz/base/json.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {

struct Listing {
  /// Element i of `arange` is i modulo 128, which 16-bit floats and all integers hold.
  enum class Rest : std::uint8_t { zeros, ones, arange };
  static constexpr std::int64_t arange_period = 128;

  struct Run {
    std::int64_t first = 0, count = 1;
    std::optional<std::uint64_t> bits{};  ///< Without them, the elements are as drawn.

    bool operator==(const Run&) const = default;
  };

  Rest rest = Rest::zeros;
  std::vector<Run> runs{};  ///< Ascending and apart.

  /// Adds a run after the others, and keeps the one way of writing the values.
  void append(Run run);

  bool operator==(const Listing&) const = default;
};

/// Whether a case may give this tensor values at all.
bool may_list(const detail::TensorSpec& spec);

/// Whether the tensor's declaration allows them. A huge call repeats, so it can have no runs.
bool is_valid(const Listing& listing, const detail::TensorSpec& spec, const Plan& plan);

/// Cut to the tensor, which may have shrunk or changed its type.
Listing fitted(const Listing& listing, const detail::TensorSpec& spec);

/// `field` is for errors.
Listing listing_from_json(const Json& json, const detail::TensorSpec& spec,
                          const std::string& field);
Json listing_json(const Listing& listing, const detail::TensorSpec& spec);

/// Such as "x[39] = -inf, the rest 0".
std::string listing_text(const Listing& listing, const detail::TensorSpec& spec);

}  // namespace wavefuzz
