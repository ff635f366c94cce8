#include "fuzz/generate/condition.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/base/words.hpp"
#include "fuzz/model/case.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

using detail::ParameterSpec;
using enum Clause::Kind;

std::size_t place_of(const OperatorSpec& op, const std::string& name) {
  return std::ranges::find(op.parameters, name, &ParameterSpec::name) - op.parameters.begin();
}

std::int64_t size_at(const Params& params, std::size_t p) {
  return p < params.values.size() && !params.values[p].empty() ? std::ranges::max(params.values[p])
                                                               : 0;
}

std::string signed_text(std::int64_t n) { return (n < 0 ? "-" : "") + count_text(std::abs(n)); }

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
  for (const ParameterSpec& second : op.parameters) {
    if (&second == &spec || (!is_size(second) && second.kind != ParameterSpec::Kind::number))
      continue;
    for (const Clause::Kind kind : {exceeds_other, differs_from_other, not_multiple_of_other})
      clauses.push_back({kind, spec.name, second.name});
  }
}

/// For kernels that take a tensor as flat. Each run of neighbouring sizes may be a tensor's shape.
void add_product_clauses(const OperatorSpec& op, std::vector<Clause>& clauses) {
  std::vector<Json> names;
  for (const ParameterSpec& spec : op.parameters) {
    if (is_size(spec) && !spec.is_list && !spec.is_configuration) names.emplace_back(spec.name);
  }
  for (auto first = names.begin(); first != names.end(); ++first) {
    for (auto last = first + 1; last != names.end(); ++last) {
      for (std::int64_t step = 2; step <= 8192; step *= 2)
        clauses.push_back({product_not_multiple, *last, "", step, {first, last + 1}});
    }
  }
}

/// Simplest first.
std::vector<Clause> clauses_that_hold(std::span<const Params> bad, std::span<const Params> good) {
  const OperatorSpec& op = *bad.front().op;
  std::vector<Clause> clauses;
  for (std::size_t p = 0; p < op.parameters.size(); ++p) {
    const ParameterSpec& spec = op.parameters[p];
    if (is_size(spec)) {
      add_size_clauses(bad, good, p, clauses);
      continue;
    }
    Clause& clause = clauses.emplace_back(among, spec.name);
    for (const std::int64_t option : spec.options) {
      const auto has_it = [&](const Params& params) {
        return std::ranges::count(params.values[p], option) > 0;
      };
      if (std::ranges::any_of(bad, has_it)) clause.options.push_back(value_to_json(spec, option));
    }
  }
  add_product_clauses(op, clauses);
  std::erase_if(clauses, [&](const Clause& clause) {
    return !std::ranges::all_of(bad, std::bind_front(&Clause::holds, &clause));
  });
  std::ranges::sort(clauses, {},
                    [](const Clause& c) { return std::tie(c.kind, c.name, c.other, c.number); });
  return clauses;
}

std::string options_text(const Clause& clause, const ParameterSpec& spec) {
  std::vector<std::string> words;
  words.reserve(clause.options.size());
  for (const Json& option : clause.options)
    words.push_back(option.is_string() ? option.get<std::string>() : dump(option));
  if (!spec.is_layout)
    return fmt::format("{} {} {}", clause.name, spec.is_list ? "has" : "is",
                       fmt::join(words, " or "));
  const std::string tensor = clause.name.substr(0, clause.name.rfind('_'));
  if (words == std::vector<std::string>{"huge_stride"})
    return tensor + " has a stride that reaches past 2^31";
  if (words.size() > 2 && words.front() != "contiguous")
    return fmt::format("{} is not contiguous ({})", tensor, fmt::join(words, ", "));
  return fmt::format("{} is {}", tensor, fmt::join(words, " or "));
}

}  // namespace

bool Clause::holds(const Params& params) const {
  if (kind == measure) {
    const Tensors tensors = declare(params, 0);
    return std::ranges::any_of(measures_of(tensors), [&](const Measure& m) {
      return m.of(tensors) >= static_cast<double>(number) && m.name() == name;
    });
  }
  const std::size_t p = place_of(*params.op, name);
  if (p == params.values.size()) return false;
  const std::vector<std::int64_t>& items = params.values[p];
  const std::int64_t size = size_at(params, p),
                     second = other.empty() ? 0 : size_at(params, place_of(*params.op, other));
  const auto any = [&](auto is_so) { return std::ranges::any_of(items, is_so); };
  switch (kind) {
    case among:
      return any([&](auto v) {
        return std::ranges::count(options, value_to_json(params.op->parameters[p], v)) > 0;
      });
    case over: return size > number;
    case under: return size < number;
    case has_empty_item: return any([](auto v) { return v == 0; });
    case is_uneven: return any([&](auto v) { return v != size; });
    case is_longer: return std::ssize(items) > number;
    case not_power_of_two: return !std::has_single_bit(static_cast<std::uint64_t>(size));
    case not_multiple: return number > 0 && any([&](auto v) { return v % number != 0; });
    case product_not_multiple: {
      std::uint64_t product = 1;  // It may wrap, which keeps its remainder by a power of two.
      for (const Json& factor : options) product *= size_at(params, place_of(*params.op, factor));
      return number > 0 && product % number != 0;
    }
    case multiple: return number > 0 && size % number == 0;
    case exceeds_other: return size > second;
    case differs_from_other: return size != second;
    default: return second > 0 && any([&](auto v) { return v % second != 0; });
  }
}

std::string Clause::text(const OperatorSpec& op) const {
  if (kind == measure) return other;
  const ParameterSpec& spec = op.parameters.at(place_of(op, name));
  const std::string size = spec.is_list ? "an item of " + name : name, bound = signed_text(number);
  switch (kind) {
    case among: return options_text(*this, spec);
    case over: return fmt::format("{} is over {}", size, bound);
    case under:
      if (spec.is_list) return fmt::format("every item of {} is under {}", name, bound);
      return number == spec.min + 1 ? fmt::format("{} is {}", name, spec.min)
             : number == 0          ? name + " is negative"
                                    : fmt::format("{} is under {}", name, bound);
    case has_empty_item: return size + " is 0";
    case is_uneven: return fmt::format("the items of {} differ", name);
    case is_longer: return fmt::format("{} has over {}", name, counted(number, "item"));
    case not_power_of_two: return size + " is not a power of two";
    case not_multiple:
      return number == 2 ? size + " is odd"
                         : fmt::format("{} is not a multiple of {}", size, bound);
    case product_not_multiple:
      return fmt::format("{} is not a multiple of {}", product("", "", " × "), bound);
    case multiple: return fmt::format("{} is a multiple of {}", size, bound);
    case exceeds_other: return fmt::format("{} is over {}", size, other);
    case differs_from_other: return fmt::format("{} differs from {}", size, other);
    default: return fmt::format("{} is not a multiple of {}", size, other);
  }
}

std::string Clause::product(std::string_view prefix, std::string_view suffix,
                            std::string_view times) const {
  std::vector<std::string> factors;
  factors.reserve(options.size());
  for (const Json& factor : options)
    factors.push_back(fmt::format("{}{}{}", prefix, factor.get<std::string>(), suffix));
  return fmt::to_string(fmt::join(factors, times));
}

void Clause::escape(Params& params, Rng& rng) const {
  const std::size_t p = place_of(*params.op, name);
  if (p == params.values.size()) return;
  const ParameterSpec& spec = params.op->parameters[p];
  const std::int64_t size = size_at(params, p),
                     second = size_at(params, place_of(*params.op, other));
  if (kind == among || kind == is_longer) return redraw(params, p, rng);
  const auto up_to = [](std::int64_t v, std::int64_t step) { return (v + step - 1) / step * step; };
  for (std::int64_t& v : params.values[p]) {
    switch (kind) {
      case over:
        v = std::min(
            v, rng.one_in(2) ? number : rng.log_between(spec.min, std::max(number, spec.min)));
        break;
      case under: v = number + rng.log_between(0, std::abs(number) + 4); break;
      case has_empty_item: v = std::max<std::int64_t>(v, 1); break;
      case is_uneven: v = size; break;
      case not_power_of_two:
        v = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(v, 1)));
        break;
      case not_multiple:
      case product_not_multiple: v = up_to(v, number); break;
      case multiple: v += rng.between(1, number - 1); break;
      case not_multiple_of_other: v = up_to(v, std::max<std::int64_t>(second, 1)); break;
      default: v = second;
    }
    v = std::clamp(v, spec.min, spec.max);
  }
}

bool Condition::holds(const Params& params) const {
  return std::ranges::all_of(clauses, [&](const Clause& clause) { return clause.holds(params); });
}

std::string Condition::text(const OperatorSpec& op) const {
  std::vector<std::string> parts;
  parts.reserve(clauses.size());
  for (const Clause& clause : clauses) parts.push_back(clause.text(op));
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::optional<Params> Condition::escape(const Params& params, Rng& rng) const {
  for (int attempt = 0; attempt < 8 && !clauses.empty(); ++attempt) {
    Params changed = params;
    // The first clause says most; the others often only rule out sizes too small to show anything.
    (attempt < 4 ? clauses.front() : rng.pick(clauses)).escape(changed, rng);
    std::optional<Params> valid = repair(std::move(changed));
    if (valid && !holds(*valid)) return valid;
  }
  return std::nullopt;
}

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
      return static_cast<double>(ruled_out) * (clause.kind >= multiple           ? 0.6
                                               : clause.kind >= not_power_of_two ? 0.9
                                                                                 : 1);
    };
    const auto best = std::ranges::max_element(candidates, {}, merit);
    if (best == candidates.end() || merit(*best) == 0) break;
    condition.clauses.push_back(*best);
  }
  condition.is_exact = left.empty();
  // Where sizes do not decide, a clause about their remainders is only a coincidence.
  if (!condition.is_exact)
    std::erase_if(condition.clauses, [](const Clause& clause) {
      return clause.kind >= multiple || clause.kind == under;
    });
  // A later clause may have made an earlier one idle.
  for (std::size_t i = condition.is_exact ? condition.clauses.size() : 0; i-- > 0;) {
    Condition fewer = condition;
    fewer.clauses.erase(fewer.clauses.begin() + static_cast<std::ptrdiff_t>(i));
    if (condition.clauses[i].kind != measure &&
        std::ranges::none_of(good, std::bind_front(&Condition::holds, &fewer)))
      condition = fewer;
  }
  std::ranges::sort(condition.clauses, {}, [](const Clause& c) {
    return std::tuple(c.kind == over && c.number <= 2, c.kind, c.name);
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
