#include "fuzz/worker/reach.hpp"

#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/generate/agenda.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

std::string what_forbids(const Plan& plan, const Pace& pace) {
  const std::optional<TooLarge> why = why_too_large(plan, pace.device_bytes());
  if (why && why->limit == Limit::memory) return why->what();
  if (!plan.full.has_repeating && plan.full.slicing.step == 0)
    return "no size is independent or sliced, so the reference would have to run whole";
  if (why) return why->what();
  return fmt::format("one such case would take about {:.2g} s, which is more than fuzzing spends",
                     pace.seconds(plan));
}

/// Nothing if the ranges forbid it too, or if some call gets there.
std::optional<OutOfReach> try_to_reach(const std::vector<Params>& starts, const std::string& tensor,
                                       int power, const Pace& pace) {
  Rng rng(power);
  std::optional<Plan> cheapest;
  for (std::size_t i = 0; i < std::min<std::size_t>(starts.size(), 3); ++i) {
    std::optional<Plan> plan = cheapest_past(starts[i], tensor, power, pace, rng);
    if (plan && pace.affords_once(*plan)) return std::nullopt;
    if (plan && (!cheapest || pace.seconds(*plan) < pace.seconds(*cheapest)))
      cheapest = std::move(plan);
  }
  if (!cheapest) return std::nullopt;
  return OutOfReach{tensor, power, what_forbids(*cheapest, pace)};
}

}  // namespace

std::vector<OutOfReach> boundaries_out_of_reach(const detail::OperatorSpec& op, const Pace& pace) {
  constexpr int draws = 8;
  // Options decide which tensors there are, so the search starts from several choices of them.
  std::map<std::string, std::vector<Params>> starts;
  Rng rng(1);
  for (int draw = 0; draw < draws; ++draw) {
    Params params(op);
    for (std::size_t p = 0; draw > 0 && p < op.parameters.size(); ++p) {
      if (!is_size(op.parameters[p])) redraw(params, p, rng);
    }
    const std::optional<Params> valid = repair(params);
    if (!valid) continue;
    for (const detail::TensorSpec& spec : declare(*valid, 0).specs)
      starts[spec.name].push_back(*valid);
  }
  std::vector<OutOfReach> found;
  for (const auto& [tensor, its_starts] : starts) {
    for (const int power : famous_powers) {
      try {
        if (auto boundary = try_to_reach(its_starts, tensor, power, pace))
          found.push_back(std::move(*boundary));
      } catch (const Error&) {
        break;  // The operator cannot describe such a call, so its ranges do not allow one.
      }
    }
  }
  return found;
}

}  // namespace wavefuzz
