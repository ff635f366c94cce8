// What a reference allows of each output: which elements count, and how far each may be off.
// docs/accuracy.md has the method.
#pragma once

#include "fuzz/data/reference.hpp"
#include "fuzz/model/recipe.hpp"

namespace wavefuzz {

/// A larger value of either field accepts all that a smaller one does. So a case is first judged
/// by cheap, narrow bounds, and only a failure pays for the full ones.
struct Leniency {
  static constexpr int few_runs = 4, all_runs = 32;

  int runs = few_runs;  ///< Of the reference, on nudged inputs.
  Precision precision = Precision::own;
};

struct Expectation {
  Bytes specified{};              ///< As in Image.
  std::array<Bytes, 2> bounds{};  ///< As in Image.
  std::uint64_t ill_posed = 0;    ///< Elements that have a value, and are not compared.
};

/// Runs the reference over `memory`, which has the tensors of `seen`: those of `plan`, folded or
/// sliced. Returns one for each tensor.
std::vector<Expectation> expect(const Plan& plan, const Tensors& seen, Recipe recipe,
                                const Leniency& leniency, std::vector<Bytes>& memory);

}  // namespace wavefuzz
