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

std::string signed_text(std::int64_t n) { return (n < 0 ? "-" : "") + count_text(std::abs(n)); }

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

std::size_t place_of(const OperatorSpec& op, const std::string& name) {
  return std::ranges::find(op.parameters, name, &ParameterSpec::name) - op.parameters.begin();
}

std::int64_t size_at(const Params& params, std::size_t p) {
  return p < params.values.size() && !params.values[p].empty() ? std::ranges::max(params.values[p])
                                                               : 0;
}

std::int64_t product_at(const Params& params, std::span<const Json> names) {
  double product = 1;
  for (const Json& name : names)
    product *= static_cast<double>(size_at(params, place_of(*params.op, name)));
  return static_cast<std::int64_t>(std::clamp(product, -0x1p62, 0x1p62));
}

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
    case product_over: return product_at(params, options) > number;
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
    case product_over: return fmt::format("{} is over {}", product("", "", " × "), bound);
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

std::vector<std::string> Clause::names() const {
  if (kind == measure) return {};
  if (kind == product_over || kind == product_not_multiple) return {options.begin(), options.end()};
  return other.empty() ? std::vector{name} : std::vector{name, other};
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
  if (kind == product_over) {
    const std::size_t factor = place_of(*params.op, rng.pick(options));
    if (factor == params.values.size() || !holds(params)) return;
    std::int64_t& v = params.values[factor].front();
    v = std::max(number / (product_at(params, options) / v), params.op->parameters[factor].min);
    return;
  }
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

void Condition::weaken() {
  is_exact = false;
  std::erase_if(clauses, [](const Clause& c) { return c.kind >= multiple || c.kind == under; });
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

}  // namespace wavefuzz
