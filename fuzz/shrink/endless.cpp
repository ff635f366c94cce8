#include "fuzz/shrink/endless.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/generate/pace.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

/// The largest size of the last call is halved, or else its longest list.
std::optional<Case> halved(const Case& c) {
  std::vector<std::pair<std::int64_t, Case>> candidates;
  const Params& params = c.calls.back().params;
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = c.op().parameters[p];
    const std::vector<std::int64_t>& values = params.values[p];
    if (values.empty()) continue;
    if (is_size(spec)) {
      Case& smaller = candidates.emplace_back(std::ranges::max(values), c).second;
      for (std::int64_t& v : smaller.calls.back().params.values[p])
        v = std::clamp(v / 2, spec.min, spec.max);
    }
    if (spec.is_list) {
      Case& shorter = candidates.emplace_back(std::ssize(values), c).second;
      shorter.calls.back().params.values[p].resize(
          std::max(std::ssize(values) / 2, spec.min_length));
    }
  }
  std::ranges::sort(candidates, {}, [&](const auto& candidate) {
    return std::pair(-candidate.first, candidate.second.calls.back().params.values);
  });
  for (auto& candidate : candidates) {
    std::optional<Case> valid = repaired(std::move(candidate.second));
    if (valid && simpler(*valid, c)) return valid;
  }
  return std::nullopt;
}

Plan last_plan(const Case& c) { return {c.calls.back().params, c.seed_of(c.calls.size() - 1)}; }

/// Room for cost that grows as the cube of the work, four times over.
double most_growth(const Case& smaller, const Case& larger) {
  const double ratio = last_plan(larger).work / std::max(last_plan(smaller).work, 1.0);
  return 4 * std::pow(std::clamp(ratio, 2.0, 4.0), 3);
}

}  // namespace

std::vector<Case> halvings(const Case& c, std::size_t call) {
  constexpr std::size_t most_cases = 128;
  std::vector<Case> cases{{c.seed, c.recipe, {c.calls.begin(), c.calls.begin() + call + 1}}};
  while (cases.size() < most_cases) {
    std::optional<Case> next = halved(cases.back());
    if (!next) break;
    cases.push_back(std::move(*next));
  }
  return cases;
}

bool never_ends(const std::vector<Case>& cases, Patience patience,
                const std::function<Cost(const Case&, double limit)>& run) {
  constexpr double steps_for_an_operation = 190;
  // The nearest case that ends is sought with growing strides, and then by bisection.
  std::size_t stuck = 0, ending = cases.size();
  double steps = 0;
  while (ending - stuck > 1) {
    const std::size_t next = std::min(2 * stuck + 1, stuck + (ending - stuck) / 2);
    const Cost cost = run(cases[next], patience.first);
    (cost.ends ? ending : stuck) = next;
    if (cost.ends) steps = cost.steps;
  }
  // From there, each larger case gets the time that the one before it predicts.
  for (std::size_t i = ending; i-- > 0 && steps <= patience.most;) {
    const double predicted = i + 1 < cases.size()
                                 ? steps * most_growth(cases[i + 1], cases[i])
                                 : steps_for_an_operation * last_plan(cases[i]).work;
    const double limit = std::max(predicted, patience.least);
    if (limit > 64 * patience.most) return false;
    const Cost cost = run(cases[i], limit);
    if (!cost.ends) {
      return cost.right_elements == 0 ||
             cost.right_elements <= run(cases[i], limit / 2).right_elements;
    }
    steps = cost.steps;
  }
  return false;
}

bool is_merely_slow(const std::vector<Case>& cases, double timeout,
                    const std::function<std::optional<double>(const Case&)>& seconds_of) {
  constexpr double steepest = 8;
  double before = 0;
  for (std::size_t i = cases.size(); i-- > 1;) {
    const std::optional<double> seconds = seconds_of(cases[i]);
    if (!seconds) return false;
    // Shorter times are mostly overhead, and say little about growth.
    if (*seconds > timeout / 32 && before > 0) {
      const double growth = std::clamp(*seconds / before, 1.0, steepest);
      if (*seconds * std::pow(growth, i) > timeout / 2) return true;
    }
    before = *seconds;
  }
  return false;
}

}  // namespace wavefuzz
