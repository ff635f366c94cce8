// Reaching a boundary by searching for it.
#pragma once

#include <optional>

#include "fuzz/base/random.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {

enum class Side : std::uint8_t { under, on, over };

/// Valid parameters at which `measure` is just under `boundary`, first reaches it, or is a few
/// steps over it. A size is searched; where its range ends too soon, another takes over.
std::optional<Params> solve_boundary(Params params, std::uint64_t seed, const Measure& measure,
                                     double boundary, Side side, Rng& rng);

}  // namespace wavefuzz
