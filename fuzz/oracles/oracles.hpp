// The judgements on one call that need no device: each turns evidence into a failure, or into none.
#pragma once

#include <optional>

#include "fuzz/data/prepare.hpp"
#include "fuzz/oracles/evidence.hpp"

namespace wavefuzz {

/// A tuner must offer what the operator requires, and a target must run what its tuner offers.
std::optional<Failure> judge_offer(const Target& target, const Tensors& tensors,
                                   const std::optional<std::string>& declined);

/// `given` is null where the target handed over none. `bytes` is the size of its allocation.
std::optional<Failure> judge_returned(const PreparedTensor& tensor, const Call::Given* given,
                                      std::uint64_t bytes);

std::optional<Failure> judge_canary(const Check& check, const Evidence::Buffer& owner);

/// What a tensor that started as `initial` must hold after the call. It must be an input or output.
Check check_for(const PreparedTensor& tensor, const Contents& initial);

/// A wrong output in the second run, after a right one in the first, is nondeterministic.
std::optional<Failure> judge_contents(const PreparedTensor& tensor, const Check& check, int run,
                                      Order order);

}  // namespace wavefuzz
