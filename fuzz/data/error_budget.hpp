// The bounds of approximate outputs, from how far the reference itself moves.
#pragma once

#include "fuzz/data/expectation.hpp"

namespace wavefuzz {

/// The least and the greatest that each number of an output may be. NaN where it is ill-posed.
struct Range {
  Numbers low, high;
};

/// One for each tensor, and empty unless it is approximate. `truth` is the reference's in fp64.
std::vector<Range> error_budgets(const Plan& plan, const Tensors& seen,
                                 const std::vector<Bytes>& drawn, const std::vector<Numbers>& truth,
                                 bool has_whole_numbers, const Leniency& leniency);

/// For each number of each output, how far from the truth the reference strays in fp32. Empty where
/// it cannot run in that type.
std::vector<Numbers> errors_in_fp32(const Tensors& seen, const std::vector<Bytes>& drawn, int runs);

}  // namespace wavefuzz
