#include "fuzz/shrink/explain.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

#include "fuzz/model/dtype.hpp"
#include "fuzz/model/layout.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/search.hpp"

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
    case product_not_multiple:
      return {fmt::format(
          "{} % {} != 0",
          is_python ? clause.product("r.", "", " * ") : clause.product("r[\"", "\"]", " * "),
          number)};
    case multiple: return {fmt::format("{} % {} == 0", size, number)};
    case exceeds_other:
      return {size + " > " + read(clause.other), rule("at_most", read(clause.other))};
    case differs_from_other: return {size + " != " + read(clause.other)};
    default:
      return {fmt::format("{} % {} != 0", size, read(clause.other)),
              rule("multiple_of", read(clause.other))};
  }
}

/// Clauses that only rule out the tiniest sizes are left out, since nobody would declare those.
std::string precondition_for(const Condition& condition, const Params& at, bool is_python) {
  std::vector<Source> sources;
  std::string name;
  for (const Clause& clause : condition.clauses) {
    if (!sources.empty() && clause.kind == Clause::Kind::over && clause.number <= 2) continue;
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

/// What the data of a minimized case has that plain data lacks.
std::vector<std::string> data_clauses(const Case& c, Explanation& explanation, bool is_python) {
  std::vector<std::string> clauses, particular;
  const CaseCall& call = c.calls.back();
  for (const detail::TensorSpec& spec : declare(call.params, 0).specs) {
    const auto listed = call.values.find(spec.name);
    if (listed == call.values.end() || listed->second.runs.empty()) continue;
    const auto& runs = listed->second.runs;
    const auto special = std::ranges::find_if(runs, [&](const Listing::Run& run) {
      return run.bits && !std::isfinite(to_number(spec.dtype, *run.bits));
    });
    if (special == runs.end()) {
      particular.push_back(spec.name);
      continue;
    }
    clauses.push_back(fmt::format("{} holds {}", spec.name, to_text(spec.dtype, *special->bits)));
    explanation.needs_non_finite = true;
    explanation.precondition =
        fmt::format("{} on {}", is_python ? "finite=True" : ".finite()", spec.name);
  }
  if (clauses.empty() && !particular.empty())
    clauses.push_back(fmt::format("{} has certain values", fmt::join(particular, " or ")));
  if (clauses.empty() && c.recipe > Recipe::integers)
    clauses.push_back(
        fmt::format("the data is \"{}\"", recipe_names[static_cast<std::size_t>(c.recipe)]));
  return clauses;
}

/// A failing call with a few parameters changed, half the time out of one of the clauses.
std::optional<Case> challenger(const Case& minimized, const Samples& samples,
                               const Condition& condition, Rng& rng) {
  Case c = minimized;
  Params& params = c.calls.back().params = rng.pick(samples.failing);
  const auto change = [&](std::size_t p) {
    rng.one_in(2) ? redraw(params, p, rng) : nudge(params, p, rng);
  };
  for (std::int64_t n = rng.between(1, 3); n > 0; --n) change(rng.below(params.values.size()));
  if (!condition.clauses.empty() && rng.one_in(2)) rng.pick(condition.clauses).escape(params, rng);
  return repaired(std::move(c));
}

/// Whether the lightest calls that passed fail on other data. Their sizes then had nothing to do
/// with it.
bool passes_were_luck(const Case& minimized, std::vector<Params> passing,
                      const Evaluate& evaluate) {
  constexpr std::size_t calls = 3, seeds = 4;
  std::ranges::sort(passing, {},
                    [](const Params& params) { return weight_of(declare(params, 0)); });
  for (const Params& params : std::span(passing).first(std::min(passing.size(), calls))) {
    for (std::size_t i = 1; i <= seeds; ++i) {
      if (evaluate({minimized.seed + i * max_calls, minimized.recipe, {{params}}}).failed())
        return true;
    }
  }
  return false;
}

/// A clause about a remainder that only one or two passing sizes call for is likely a coincidence.
bool is_coincidence(const Clause& clause, const Condition& condition,
                    const std::vector<Params>& passing) {
  if (clause.kind != Clause::Kind::multiple || condition.clauses.size() < 2) return false;
  std::set<std::vector<std::int64_t>> sizes;
  for (const Params& params : passing) {
    const auto holds = [&](const Clause& other) { return other.holds(params); };
    if (!clause.holds(params) &&
        std::ranges::count_if(condition.clauses, holds) + 1 == std::ssize(condition.clauses))
      sizes.insert(params.values[params.op->index_of(clause.name)]);
  }
  return sizes.size() < 3;
}

}  // namespace

void Samples::add(const Case& c, const Verdict& verdict) {
  // That a call passes with nothing to compute says nothing about the bug.
  const auto is_output = [](const detail::TensorSpec& spec) {
    return is_written(spec) && elements_of(spec) > 0;
  };
  const Params& params = c.calls.back().params;
  if (verdict.failed()) failing.push_back(params);
  if (verdict.passed() && std::ranges::any_of(declare(params, 0).specs, is_output))
    passing.push_back(params);
}

Explanation explain(const Case& minimized, const Cause& cause, const std::string& boundary,
                    Samples samples, const Pace& pace, const Evaluate& evaluate, bool is_python) {
  const Params& params = minimized.calls.back().params;
  const OperatorSpec& op = *params.op;
  samples.failing.push_back(params);
  std::vector<Clause> given;
  if (cause.floor >= 0x1p24)
    given.push_back(
        {Clause::Kind::measure, cause.measure, boundary, static_cast<std::int64_t>(cause.floor)});
  const auto learn = [&] {
    std::vector<Clause> true_ones = given;
    std::erase_if(true_ones, [&](const Clause& clause) {
      return !std::ranges::all_of(samples.failing, std::bind_front(&Clause::holds, &clause));
    });
    const Condition whole = learn_condition(samples.failing, samples.passing, true_ones);
    return whole.is_exact ? whole
                          : learn_part(params, samples.failing, samples.passing).value_or(whole);
  };
  Explanation explanation{learn()};
  const bool is_by_chance = cause.kind == FailureKind::mismatch && minimized.calls.size() == 1 &&
                            is_small(minimized) &&
                            passes_were_luck(minimized, samples.passing, evaluate);

  // A hang costs a timeout, and a fault a process.
  int failures_left = cause.kind == FailureKind::hang || op.parameters.empty() ? 0
                      : is_fatal(cause.kind)                                   ? 3
                                                                               : -1;
  const double heaviest = std::max(Pace::small_weight / 4, 2 * weight_of(declare(params, 0)));
  Rng rng(1);
  for (int round = 0; round < 64 && failures_left != 0; ++round) {
    const std::optional<Case> c = challenger(minimized, samples, explanation.condition, rng);
    if (!c) continue;
    const Params& tried = c->calls.back().params;
    const Plan plan(tried, c->seed);
    if (weight_of(plan.full) > heaviest || !pace.affords(plan, true) ||
        std::ranges::count(samples.failing, tried) > 0)
      continue;
    const Verdict verdict = evaluate(*c);
    samples.add(*c, verdict);
    failures_left -= verdict.failed();
    if (verdict.checked() && verdict.failed() != explanation.condition.holds(tried))
      explanation.condition = learn();
  }
  Condition& condition = explanation.condition = learn();

  // Small calls that pass do not show where a huge failure begins.
  const auto is_near = [&](const Params& passing) {
    return 4 * weight_of(declare(passing, 0)) >= weight_of(declare(params, 0));
  };
  if (!is_small(minimized) && given.empty() && std::ranges::none_of(samples.passing, is_near))
    condition = {};

  std::vector<std::string> parts = data_clauses(minimized, explanation, is_python);
  if (parts.empty() && is_by_chance) parts.emplace_back("the inputs have certain values");
  if (!parts.empty()) {
    // The same values mean something else at other sizes and in other types. So only what is plain
    // to see is kept, and only the options that minimizing could not make simpler.
    std::erase_if(condition.clauses, [&](const Clause& clause) {
      if (clause.kind != Clause::Kind::among) return clause.kind > Clause::Kind::over;
      const std::size_t p = op.index_of(clause.name);
      return params.values[p] == std::vector{op.parameters[p].options.front()};
    });
    condition.is_exact = false;
  }
  if (minimized.calls.size() > 1) {
    parts.insert(parts.begin(), "it follows another call");
    condition = {};
  }
  // A huge case is tried in few layouts, so that it fails in the plain one is no news.
  Condition shown = condition;
  std::erase_if(shown.clauses, [&](const Clause& clause) {
    if (is_coincidence(clause, condition, samples.passing)) return true;
    return !given.empty() && clause.kind == Clause::Kind::among &&
           clause.options.front() == "contiguous";
  });
  if (!shown.clauses.empty()) parts.push_back(shown.text(op));
  if (explanation.precondition.empty())
    explanation.precondition = precondition_for(shown, params, is_python);
  if (parts.empty() && condition.is_exact) parts.emplace_back("it is called at all");
  explanation.text = fmt::format("{}", fmt::join(parts, " and "));

  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = op.parameters[p];
    const auto names_it = [&](const Clause& clause) {
      return clause.name == spec.name || clause.other == spec.name ||
             (clause.kind == Clause::Kind::product_not_multiple &&
              std::ranges::count(clause.options, Json(spec.name)) > 0);
    };
    const std::vector<std::int64_t> simplest{is_size(spec) ? simplest_size(spec)
                                                           : spec.options.front()};
    if (params.values[p] != simplest || std::ranges::any_of(condition.clauses, names_it))
      explanation.relevant.push_back(spec.name);
  }
  const std::vector<Case> examples = examples_of(op);
  const auto distance = [&](const Case& example) {
    return static_cast<int>(std::ranges::count_if(condition.clauses, [&](const Clause& clause) {
      return !clause.holds(example.calls[0].params);
    }));
  };
  // Odd data and odd layouts are further from any example than other sizes are.
  explanation.distance =
      (examples.empty() ? 0 : distance(std::ranges::min(examples, {}, distance))) +
      2 * explanation.needs_non_finite;
  for (const Clause& clause : condition.clauses)
    explanation.distance += clause.name.ends_with("_layout") ? 2 : 0;
  return explanation;
}

}  // namespace wavefuzz
