#include "fuzz/model/tensor_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "fuzz/base/error.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/registry.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {

void check_tensor_name(const Params& params, std::string_view name) {
  constexpr int most_draws = 4096;
  // As it was registered, since a target's own rules may rule the tensor out.
  const OperatorSpec* op = find_operator(params.op->name);
  if (op == nullptr) return;
  thread_local std::map<const OperatorSpec*, std::set<std::string, std::less<>>> seen;
  auto& names = seen[op];
  Rng rng(1);
  for (int draw = 0; !names.contains(name); ++draw) {
    if (draw == most_draws) {
      throw input_error(
          "operator {} has no tensor \"{}\", but has \"{}\". If only rare calls have it, declare "
          "it as empty in the others.",
          params.op->name, name, fmt::join(names, "\", \""));
    }
    Params drawn(*op);
    std::copy_n(params.values.begin(), drawn.values.size(), drawn.values.begin());
    for (std::size_t p = 0; draw > 0 && p < drawn.values.size(); ++p) {
      if (!rng.one_in(3)) redraw(drawn, p, rng);
    }
    if (const std::optional<Params> valid = repair(drawn)) {
      for (const detail::TensorSpec& spec : declare(*valid, 0).specs) names.insert(spec.name);
    }
  }
}

}  // namespace wavefuzz
