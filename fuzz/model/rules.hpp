#pragma once

#include <algorithm>
#include <optional>

#include "wavefuzz/operator.hpp"

namespace wavefuzz {

inline bool is_size(const detail::ParameterSpec& spec) {
  return spec.kind == detail::ParameterSpec::Kind::size;
}

/// The value nearest to 0.
inline std::int64_t simplest_size(const detail::ParameterSpec& spec) {
  return std::clamp<std::int64_t>(0, spec.min, spec.max);
}

/// Runs the operator's rules once. `broken_field` is empty if they all hold.
Rules apply_rules(Params params);

/// Valid parameters near the given ones, if the rules can find any. Valid ones stay as they are.
std::optional<Params> repair(Params params);

}  // namespace wavefuzz
