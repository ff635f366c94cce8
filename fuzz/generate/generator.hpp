// The structured mutator. Whatever it returns is a valid case.
#pragma once

#include "fuzz/base/random.hpp"
#include "fuzz/generate/frontier.hpp"
#include "fuzz/generate/pace.hpp"
#include "fuzz/model/case.hpp"

namespace wavefuzz {

class Generator {
 public:
  /// `pace` must outlive it.
  Generator(const OperatorSpec& op, Target target, const Pace& pace)
      : op_(&op), target_(std::move(target)), pace_(&pace), examples_(examples_of(op)) {}

  Case fresh(Rng& rng) const;
  Case mutate(const Case& parent, Rng& rng) const;
  Case cross(const Case& a, const Case& b, Rng& rng) const;
  /// The same case with one tensor just past 2^31 to 2^35 elements, or else bytes, if it can be.
  std::optional<Case> grow(Growth growth, Rng& rng) const;

 private:
  std::optional<Case> finish(Case c, Rng& rng) const;
  std::optional<Params> with_huge_stride(Params params, std::uint64_t seed, Rng& rng) const;
  std::optional<Params> tune(const Params& params, Rng& rng) const;
  std::optional<Params> at_boundary(const Params& params, std::uint64_t seed, bool large,
                                    Rng& rng) const;

  const OperatorSpec* op_;
  Target target_;
  const Pace* pace_;
  std::vector<Case> examples_;
};

}  // namespace wavefuzz
