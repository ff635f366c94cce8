// Learning a condition from calls on both sides of it.
#include <algorithm>
#include <numeric>
#include <set>

#include "fuzz/generate/condition.hpp"
#include "fuzz/model/case.hpp"
#include "fuzz/model/random_params.hpp"

namespace wavefuzz {
namespace {

using detail::ParameterSpec;
using enum Clause::Kind;

/// The number from `low` to `high` that ends in the most zero bits, since limits tend to.
std::int64_t roundest(std::int64_t low, std::int64_t high) {
  if (low <= 0 && high >= 0) return 0;
  std::int64_t best = high;
  for (int bits = 1; bits < 62 && high >> bits << bits >= low; ++bits) best = high >> bits << bits;
  return best;
}

void add_size_clauses(std::span<const Params> bad, std::span<const Params> good, std::size_t p,
                      std::vector<Clause>& clauses) {
  const OperatorSpec& op = *bad.front().op;
  const ParameterSpec& spec = op.parameters[p];
  const auto size = [&](const Params& params) { return size_at(params, p); };
  const std::int64_t least = size(std::ranges::min(bad, {}, size)),
                     most = size(std::ranges::max(bad, {}, size));
  std::int64_t below = spec.min - 1, above = spec.max + 1;
  for (const Params& params : good) {
    if (size(params) < least) below = std::max(below, size(params));
    if (size(params) > most) above = std::min(above, size(params));
  }
  clauses.push_back({over, spec.name, "", roundest(below, least - 1)});
  clauses.push_back({under, spec.name, "", roundest(most + 1, above)});
  if (spec.is_list) {
    const auto length = [&](const Params& params) { return std::ssize(params.values[p]); };
    clauses.insert(clauses.end(),
                   {{has_empty_item, spec.name},
                    {is_uneven, spec.name},
                    {is_longer, spec.name, "", length(std::ranges::min(bad, {}, length)) - 1}});
  }
  clauses.push_back({not_power_of_two, spec.name});
  for (std::int64_t step = 2; step <= 4096; step *= 2) {
    clauses.insert(clauses.end(),
                   {{not_multiple, spec.name, "", step}, {multiple, spec.name, "", step}});
  }
  // A tile need not be a power of two. Any other is what the sizes on one side have in common.
  for (const auto& [kind, calls] : {std::pair(not_multiple, good), {multiple, bad}}) {
    std::int64_t step = 0;
    for (const Params& params : calls) step = std::gcd(step, size(params));
    if (step > 2 && std::ranges::any_of(calls, [&](const Params& c) { return size(c) > step; }))
      clauses.push_back({kind, spec.name, "", step});
  }
  for (const ParameterSpec& second : op.parameters) {
    if (&second == &spec || (!is_size(second) && second.kind != ParameterSpec::Kind::number))
      continue;
    for (const Clause::Kind kind : {exceeds_other, differs_from_other, not_multiple_of_other})
      clauses.push_back({kind, spec.name, second.name});
  }
}

/// For kernels that take a tensor as flat. Each run of neighbouring sizes may be a tensor's shape.
void add_product_clauses(std::span<const Params> bad, std::span<const Params> good,
                         std::vector<Clause>& clauses) {
  std::vector<Json> names;
  for (const ParameterSpec& spec : bad.front().op->parameters) {
    if (is_size(spec) && !spec.is_list && !spec.is_configuration) names.emplace_back(spec.name);
  }
  for (auto first = names.begin(); first != names.end(); ++first) {
    for (auto last = first + 1; last != names.end(); ++last) {
      const std::vector<Json> factors(first, last + 1);
      for (std::int64_t step = 2; step <= 8192; step *= 2)
        clauses.push_back({product_not_multiple, *last, "", step, factors});
      const auto product = [&](const Params& params) { return product_at(params, factors); };
      const std::int64_t least = product(std::ranges::min(bad, {}, product));
      std::int64_t below = 0;
      for (const Params& params : good) {
        if (product(params) < least) below = std::max(below, product(params));
      }
      clauses.push_back({product_over, *last, "", roundest(below, least - 1), factors});
    }
  }
}

/// Whether some call that fails and some that passes differ in that parameter alone.
bool decides_alone(std::span<const Params> bad, std::span<const Params> good, std::size_t p) {
  return std::ranges::any_of(bad, [&](Params twin) {
    return std::ranges::any_of(good, [&](const Params& passing) {
      twin.values[p] = passing.values[p];
      return twin == passing;
    });
  });
}

/// Simplest first.
std::vector<Clause> clauses_that_hold(std::span<const Params> bad, std::span<const Params> good) {
  constexpr std::size_t few_options = 8;
  const OperatorSpec& op = *bad.front().op;
  std::vector<Clause> clauses;
  for (std::size_t p = 0; p < op.parameters.size(); ++p) {
    const ParameterSpec& spec = op.parameters[p];
    if (is_size(spec)) {
      add_size_clauses(bad, good, p, clauses);
      continue;
    }
    // Among many options, some list or other fits any calls.
    if (spec.options.size() > few_options && !decides_alone(bad, good, p)) continue;
    Clause& clause = clauses.emplace_back(among, spec.name);
    for (const std::int64_t option : spec.options) {
      const auto has_it = [&](const Params& params) {
        return std::ranges::count(params.values[p], option) > 0;
      };
      if (std::ranges::any_of(bad, has_it)) clause.options.push_back(value_to_json(spec, option));
    }
  }
  add_product_clauses(bad, good, clauses);
  std::erase_if(clauses, [&](const Clause& clause) {
    return !std::ranges::all_of(bad, std::bind_front(&Clause::holds, &clause));
  });
  std::ranges::sort(clauses, {},
                    [](const Clause& c) { return std::tie(c.kind, c.name, c.other, c.number); });
  return clauses;
}

/// The calls that the condition would take in without that clause.
std::vector<Params> only_ruled_out_by(std::size_t clause, Condition condition,
                                      std::span<const Params> good) {
  condition.clauses.erase(condition.clauses.begin() + static_cast<std::ptrdiff_t>(clause));
  std::vector<Params> calls;
  std::ranges::copy_if(good, std::back_inserter(calls),
                       std::bind_front(&Condition::holds, &condition));
  return calls;
}

/// Some clause about a remainder or two sizes rules out almost any one or two calls.
bool is_coincidence(std::size_t clause, const Condition& condition, std::span<const Params> good) {
  const Clause& doubted = condition.clauses[clause];
  if (doubted.kind < multiple || condition.clauses.size() < 2) return false;
  std::set<std::pair<std::int64_t, std::int64_t>> sizes;
  for (const Params& params : only_ruled_out_by(clause, condition, good))
    sizes.emplace(size_at(params, place_of(*params.op, doubted.name)),
                  size_at(params, place_of(*params.op, doubted.other)));
  return sizes.size() < 3;
}

}  // namespace

Condition learn_condition(std::span<const Params> bad, std::span<const Params> good,
                          std::vector<Clause> given) {
  constexpr std::size_t most_clauses = 4;
  Condition condition{std::move(given)};
  std::vector<Params> left(good.begin(), good.end());
  const auto rule_out = [&] {
    std::erase_if(left, [&](const Params& params) { return !condition.holds(params); });
  };
  for (rule_out(); !left.empty() && condition.clauses.size() < most_clauses; rule_out()) {
    const std::vector<Clause> candidates = clauses_that_hold(bad, left);
    // A clause about remainders or about two sizes is easily true by chance, so it must do better.
    const auto merit = [&](const Clause& clause) {
      const auto ruled_out =
          std::ranges::count_if(left, [&](const Params& params) { return !clause.holds(params); });
      return static_cast<double>(ruled_out) * (clause.kind >= multiple       ? 0.6
                                               : clause.kind >= product_over ? 0.9
                                                                             : 1);
    };
    const auto best = std::ranges::max_element(candidates, {}, merit);
    if (best == candidates.end() || merit(*best) == 0) break;
    condition.clauses.push_back(*best);
  }
  condition.is_exact = left.empty();
  // A later clause may have made an earlier one idle.
  for (std::size_t i = condition.is_exact ? condition.clauses.size() : 0; i-- > 0;) {
    if (condition.clauses[i].kind != measure && only_ruled_out_by(i, condition, good).empty())
      condition.clauses.erase(condition.clauses.begin() + static_cast<std::ptrdiff_t>(i));
  }
  for (std::size_t i = 0; i < condition.clauses.size(); ++i)
    condition.is_exact = condition.is_exact && !is_coincidence(i, condition, good);
  if (!condition.is_exact) condition.weaken();
  std::ranges::sort(condition.clauses, {}, [](const Clause& c) {
    return std::tuple(c.is_about_tiny_sizes(), c.kind, c.name);
  });
  return condition;
}

std::optional<Condition> learn_part(const Params& anchor, std::span<const Params> bad,
                                    std::span<const Params> good) {
  constexpr std::size_t most_tried = 4;
  std::vector<std::pair<std::int64_t, Clause>> ranked;
  for (Clause& clause : clauses_that_hold({&anchor, 1}, good)) {
    const auto holds = std::bind_front(&Clause::holds, &clause);
    const std::int64_t covered = std::ranges::count_if(bad, holds),
                       ruled_out = std::ssize(good) - std::ranges::count_if(good, holds);
    if (3 * covered >= std::ssize(bad) && covered >= 4)
      ranked.emplace_back(-covered * ruled_out, std::move(clause));
  }
  std::ranges::sort(ranked, {},
                    [](const auto& entry) { return std::pair(entry.first, entry.second.kind); });
  for (const auto& entry : std::span(ranked).first(std::min(ranked.size(), most_tried))) {
    std::vector<Params> part;
    std::ranges::copy_if(bad, std::back_inserter(part),
                         std::bind_front(&Clause::holds, &entry.second));
    if (Condition condition = learn_condition(part, good);
        condition.is_exact && condition.clauses.size() <= 2)
      return condition;
  }
  return std::nullopt;
}

}  // namespace wavefuzz
