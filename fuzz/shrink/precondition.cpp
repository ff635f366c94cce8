#include "fuzz/shrink/precondition.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "fuzz/model/case.hpp"

namespace wavefuzz {
namespace {

/// A statement as source, and the rule that denies it in one call, if there is such a rule.
struct Source {
  std::string expression, rule{};
};

Source source_of(const Clause& clause, const Params& at, bool is_python) {
  using enum Clause::Kind;
  const OperatorSpec& op = *at.op;
  const auto read = [&](const std::string& name) {
    const detail::ParameterSpec& spec = op.parameters[op.index_of(name)];
    if (is_python) return spec.is_list ? fmt::format("max(r.{}, default=0)", name) : "r." + name;
    return fmt::format(
        fmt::runtime(spec.is_list          ? R"(std::ranges::max(r.list("{}")))"
                     : !spec.words.empty() ? R"(r.word("{}"))"
                     : spec.kind == detail::ParameterSpec::Kind::real ? R"(r.real("{}"))"
                                                                      : R"(r["{}"])"),
        name);
  };
  const auto rule = [&](std::string_view verb, const std::string& operand) {
    return fmt::format(R"(r.{}("{}", {}{}))", verb, clause.name, operand,
                       is_python ? "" : R"(, "")");
  };
  const auto literal = [&](const Json& v) {
    return v.is_boolean() && is_python ? (v.get<bool>() ? "True" : "False") : dump(v);
  };
  if (clause.kind == measure) {
    std::smatch named;
    if (!std::regex_search(clause.other, named, std::regex(R"(\((.*)\))"))) return {};
    const std::string product = named[1];
    const std::regex word(R"(\w+)");
    std::vector<std::string> factors;
    double value = 1;
    for (std::sregex_iterator it(product.begin(), product.end(), word);
         it != std::sregex_iterator(); ++it) {
      if (op.parameters[op.index_of(it->str())].is_list) return {};
      factors.push_back(read(it->str()));
      value *= static_cast<double>(at[it->str()]);
    }
    return {fmt::format("{} >= {:.0f}", fmt::join(factors, " * "),
                        std::exp2(std::floor(std::log2(value))))};
  }
  const std::string size = read(clause.name), number = fmt::to_string(clause.number);
  const detail::ParameterSpec& spec = op.parameters[op.index_of(clause.name)];
  const auto product = [&] {
    return is_python ? clause.product("r.", "", " * ") : clause.product("r[\"", "\"]", " * ");
  };
  switch (clause.kind) {
    case among: {
      std::vector<std::string> tests, allowed;
      for (const std::int64_t option : spec.options) {
        const Json value = value_to_json(spec, option);
        std::ranges::count(clause.options, value) > 0
            ? tests.push_back(size + " == " + literal(value))
            : allowed.push_back(literal(value));
      }
      // Layouts that pass may do so only at these sizes, where they are the contiguous one.
      if (spec.is_layout && tests.size() > 2 && clause.options.front() != "contiguous")
        allowed = {R"("contiguous")"};
      const std::string list =
          fmt::format(fmt::runtime(is_python ? "[{}]" : "{{{}}}"), fmt::join(allowed, ", "));
      return {
          spec.is_list ? "" : fmt::format("({})", fmt::join(tests, is_python ? " or " : " || ")),
          is_python || !spec.words.empty() ? rule("one_of", list) : ""};
    }
    case over: return {size + " > " + number, rule("at_most", number)};
    case under: return {size + " < " + number, spec.is_list ? "" : rule("at_least", number)};
    case has_empty_item: return {is_python ? "0 in r." + clause.name : "", rule("at_least", "1")};
    case is_uneven: return {is_python ? fmt::format("len(set(r.{})) > 1", clause.name) : ""};
    case is_longer:
      return {is_python ? fmt::format("len(r.{}) > {}", clause.name, number) : "",
              rule("length_at_most", number)};
    case not_power_of_two: return {fmt::format("({0} & ({0} - 1)) != 0", size)};
    case not_multiple:
      return {spec.is_list ? "" : fmt::format("{} % {} != 0", size, number),
              rule("multiple_of", number)};
    case product_over: return {product() + " > " + number};
    case product_not_multiple: return {fmt::format("{} % {} != 0", product(), number)};
    case multiple: return {fmt::format("{} % {} == 0", size, number)};
    case exceeds_other:
      return {size + " > " + read(clause.other), rule("at_most", read(clause.other))};
    case differs_from_other: return {size + " != " + read(clause.other)};
    default:
      return {fmt::format("{} % {} != 0", size, read(clause.other)),
              rule("multiple_of", read(clause.other))};
  }
}

}  // namespace

std::string precondition_for(const Condition& condition, const Params& at, bool is_python) {
  std::vector<Source> sources;
  std::string name;
  for (const Clause& clause : condition.clauses) {
    if (!sources.empty() && clause.is_about_tiny_sizes()) continue;
    sources.push_back(source_of(clause, at, is_python));
    if (name.empty() && clause.kind != Clause::Kind::measure) name = clause.name;
  }
  if (sources.size() == 1 && !sources.front().rule.empty()) return sources.front().rule;
  std::vector<std::string> tests;
  for (const Source& source : sources) {
    if (source.expression.empty()) return "";
    tests.push_back(source.expression);
  }
  if (tests.empty()) return "";
  return fmt::format(R"(r.require({}({}), "{}", "not supported"))", is_python ? "not " : "!",
                     fmt::join(tests, is_python ? " and " : " && "),
                     name.empty() ? at.op->parameters.front().name : name);
}

}  // namespace wavefuzz
