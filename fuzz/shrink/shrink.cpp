#include "fuzz/shrink/shrink.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

/// The sizes that a measure is about proportional to, as " (rows × hidden)".
std::string factors_of(Measure measure, const Params& params, std::uint64_t seed) {
  if (measure.kind == Measure::declared) return "";
  if (measure.kind == Measure::row_offset) measure.kind = Measure::elements;
  const double base = measure.of(declare(params, seed));
  std::vector<std::string> factors;
  for (const std::size_t p : size_parameters(*params.op)) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    for (const double scale : {2.0, 0.5}) {
      Params scaled = params;
      for (std::int64_t& v : scaled.values[p]) {
        v = std::clamp(static_cast<std::int64_t>(static_cast<double>(v) * scale), spec.min,
                       spec.max);
      }
      const std::optional<Params> valid = repair(scaled);
      if (valid && std::abs(measure.of(declare(*valid, seed)) / base / scale - 1) < 0.1) {
        factors.push_back(spec.name);
        break;
      }
    }
  }
  // An option that is a number may multiply too. Its double need not be an option.
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (spec.kind != detail::ParameterSpec::Kind::number || spec.is_list || spec.is_configuration ||
        params.values[p][0] < 2)
      continue;
    Params scaled = params;
    scaled.values[p][0] *= 2;
    if (apply_rules(scaled).broken_field.empty() &&
        std::abs(measure.of(declare(scaled, seed)) / base / 2 - 1) < 0.01)
      factors.push_back(spec.name);
  }
  return factors.empty() ? "" : fmt::format(" ({})", fmt::join(factors, " × "));
}

bool has_output(const Case& c) {
  const Tensors tensors = declare(c.calls.back().params, c.seed_of(c.calls.size() - 1));
  return std::ranges::any_of(tensors.specs, [](const detail::TensorSpec& spec) {
    using enum detail::TensorSpec::Role;
    return (spec.role == output || spec.role == inout) && elements_of(spec) > 0;
  });
}

/// Valid cases one step from `c`: a size lower, a call fewer, a list shorter, an option simpler.
std::vector<Case> neighbours(const Case& c) {
  std::vector<Case> near;
  // That a call passes once it has nothing to compute says nothing about the bug.
  const bool may_be_empty = !has_output(c);
  const auto add = [&](const std::optional<Case>& valid) {
    if (valid && simpler(*valid, c) && (may_be_empty || has_output(*valid))) near.push_back(*valid);
  };
  const std::size_t last = c.calls.size() - 1;
  for (const Slot& slot : size_slots(c, last)) add(step_down(c, slot));
  if (last > 0) add(Case{c.seed + 1, c.recipe, {c.calls.begin() + 1, c.calls.end()}});
  for (std::size_t p = 0; p < c.op().parameters.size(); ++p) {
    const detail::ParameterSpec& spec = c.op().parameters[p];
    if (!is_size(spec)) add(repaired(Slot{Slot::every_call, p, 0}.set(c, spec.options.front())));
    if (std::ssize(c.calls[last].params.values[p]) == spec.min_length) continue;
    Case shorter = c;
    shorter.calls[last].params.values[p].pop_back();
    add(repaired(shorter));
  }
  Case plain{c.seed, Recipe::ordinary, c.calls};
  for (CaseCall& call : plain.calls) call.values.clear();
  if (plain != c) near.push_back(plain);
  return near;
}

/// In a type of two bytes, 2^32 bytes are 2^31 elements. As many bytes of a wider type tell which
/// of the two the bug needs.
bool passes_in_wider_type(Search& search, const Crossing& crossing) {
  const Case& c = search.best();
  const std::vector<Slot> slots = size_slots(c, Slot::every_call);
  if (crossing.measure.kind != Measure::bytes || is_small(c) || slots.empty()) return false;
  const auto bytes = [&](const std::optional<Case>& valid) {
    return valid ? crossing.measure.of(declare(valid->calls.back().params, 0)) : 0;
  };
  const Slot size = std::ranges::max(slots, {}, [&](const Slot& s) { return s.value_in(c); });
  for (std::size_t p = 0; p < c.op().parameters.size(); ++p) {
    if (c.op().parameters[p].is_layout) continue;
    for (const std::int64_t option : c.op().parameters[p].options) {
      const Case wider = Slot{Slot::every_call, p, 0}.set(c, option);
      const bool is_type = c.op().parameters[p].kind == detail::ParameterSpec::Kind::word;
      if (!is_type || bytes(repaired(wider)) != 2 * bytes(c)) continue;
      const std::optional<Case> fewer = repaired(size.lowered(wider, size.value_in(c) * 9 / 16));
      if (bytes(fewer) >= bytes(c)) return fewer && search.verdict_on(*fewer).is_right();
    }
  }
  return false;
}

}  // namespace

std::vector<Crossing> crossings(const Case& passing, const Case& failing) {
  constexpr int least_power = 8;  // Below it, every step crosses something.
  const std::uint64_t seed = failing.seed_of(failing.calls.size() - 1);
  const Params& params = failing.calls.back().params;
  const Tensors before = declare(passing.calls.back().params, seed), after = declare(params, seed);
  std::vector<std::pair<int, Crossing>> ranked;
  for (const Measure& measure : measures_of(after)) {
    const double low = measure.of(before), high = measure.of(after);
    if (low >= high || high > 1.25 * low) continue;
    const int power = std::ilogb(high);
    if (power < least_power || low > std::ldexp(1.0, power)) continue;
    const bool reaches = low < std::ldexp(1.0, power);
    const int rank =
        4 * (power == 31 || power == 32) + 2 * (measure.kind == Measure::declared) + reaches;
    ranked.emplace_back(
        64 * rank + power,
        Crossing{measure, power,
                 fmt::format("{}{} {} 2^{}", measure.name(), factors_of(measure, params, seed),
                             reaches ? "reaches" : "exceeds", power)});
  }
  std::ranges::sort(ranked, {}, [](const auto& r) { return std::pair(-r.first, r.second.text); });
  std::vector<Crossing> result;
  result.reserve(ranked.size());
  for (auto& [rank, crossing] : ranked) result.push_back(std::move(crossing));
  return result;
}

std::optional<Crossing> wrap_between(const std::vector<Params>& passing,
                                     const std::vector<Params>& failing) {
  std::vector<Measure> measures = measures_of(declare(failing.back(), 0));
  // Where both fit, the offset is the safer claim, since it is reached last.
  for (const Measure::Kind kind : {Measure::row_offset, Measure::elements}) {
    for (const Measure& measure : measures) {
      if (measure.kind != kind) continue;
      const auto value = [&](const Params& params) { return measure.of(declare(params, 0)); };
      const double least = value(std::ranges::min(failing, {}, value));
      const double most = passing.empty() ? 0 : value(std::ranges::max(passing, {}, value));
      const int power = std::ilogb(least);
      if ((power != 31 && power != 32) || most >= std::ldexp(1.0, power) || most < least / 4)
        continue;
      return Crossing{measure, power,
                      fmt::format("{}{} reaches 2^{}", measure.name(),
                                  factors_of(measure, failing.back(), 0), power)};
    }
  }
  return std::nullopt;
}

Shrunk shrink(const Case& start, const Verdict& verdict, const Evaluate& evaluate,
              int most_evaluations, const Evaluate& at_the_end) {
  Search search(start, verdict, evaluate, most_evaluations);
  return_to_usual_sizes(search);
  Case previous = start;
  do {
    previous = search.best();
    drop_calls(search);
    shorten_lists(search);
    drop_all_sizes(search);
    // Roomy sizes would let a simpler option slip over to another bug. Large ones wait, as a
    // trade will move them anyway.
    is_small(search.best()) ? lower_sizes(search) : drop_sizes(search);
    simplify_options(search);
    search.attempt({1, search.best().recipe, search.best().calls});
    trade_sizes(search);
    lower_sizes(search);
    raise_negative_sizes(search);
    if (search.best().calls == previous.calls) swap_triggers(search);
    if (search.best().calls == previous.calls) isolate_values(search);
  } while (search.best().calls != previous.calls);
  if (at_the_end) {
    search.hand_over(at_the_end);
    isolate_values(search);
  }

  Shrunk result{search.best(), search.best(), {}, {}, {}, {}};
  for (const Case& near : neighbours(result.sized)) {
    const Verdict& verdict_near = search.verdict_on(near);
    if (!verdict_near.is_right()) continue;
    result.crossings = crossings(near, result.sized);
    if (!result.control || verdict_near.status != Status::partial) result.control = near;
    if (verdict_near.status != Status::partial) result.nearest_passing = near;
    if (result.nearest_passing || !result.crossings.empty()) break;
  }
  if (!result.crossings.empty() && passes_in_wider_type(search, result.crossings.front()))
    std::erase_if(result.crossings, [](const auto& c) { return c.measure.kind == Measure::bytes; });
  lighten(search);
  flatten_values(search);
  result.minimized = search.best();
  result.verdict = search.verdict();
  result.evaluations = search.evaluations();
  return result;
}

}  // namespace wavefuzz
