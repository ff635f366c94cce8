#include "fuzz/shrink/explain.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/model/dtype.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/precondition.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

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

/// Whether it takes its whole tensors of zeros, ones or counting numbers.
bool needs_listed_values(const Case& minimized, const Evaluate& evaluate) {
  if (minimized.calls.size() > 1 || minimized.calls.back().values.empty()) return false;
  return evaluate({minimized.seed, Recipe::ordinary, {{minimized.calls.back().params}}}).passed();
}

/// Whether the failure also shows with the option at its simplest, given data that suits that. An
/// error that one type shows on these values, another may show on others.
bool fails_without_option(const Case& minimized, std::size_t p, const FailureKind& kind,
                          const Evaluate& evaluate) {
  std::vector<Case> bases = examples_of(minimized.op());
  bases.resize(std::min<std::size_t>(bases.size(), 1));
  bases.push_back(minimized);
  for (const Case& base : bases) {
    Case c{minimized.seed, minimized.recipe, {{base.calls.back().params}}};
    const std::optional<Case> valid =
        repaired(Slot{0, p, 0}.set(c, c.op().parameters[p].options.front()));
    if (!valid || !is_small(*valid)) continue;
    for (const Recipe recipe :
         {Recipe::ordinary, Recipe::integers, Recipe::offset, Recipe::spikes, Recipe::depths}) {
      const Verdict verdict = evaluate({valid->seed, recipe, valid->calls});
      if (verdict.failed() &&
          (verdict.failure.kind == kind || verdict.failure.kind == FailureKind::imprecise))
        return true;
    }
  }
  return false;
}

/// For a failure that minimizing could not make small.
Condition large_condition(const Case& minimized, const Cause& cause, const std::string& boundary,
                          Samples& samples, const Pace& pace, const Evaluate& evaluate) {
  const double weight = weight_of(declare(minimized.calls.back().params, 0));
  const auto is_near = [&](const Params& params) {
    return 4 * weight_of(declare(params, 0)) >= weight;
  };
  // Minimizing would have reached a small call of this bug, so one that fails has another.
  const auto is_light = [&](const Params& params) {
    return !is_near(params) && weight_of(declare(params, 0)) <= Pace::small_weight;
  };
  std::erase_if(samples.failing, is_light);
  const Evaluate this_bug = [&](const Case& c) {
    Verdict verdict = evaluate(c);
    return verdict.failed() && is_light(c.calls.back().params) ? Verdict{} : verdict;
  };

  std::vector<Clause> given;
  if (cause.floor >= 0x1p24) {
    given.push_back(
        {Clause::Kind::measure, cause.measure, boundary, static_cast<std::int64_t>(cause.floor)});
  } else {
    const std::vector<Slot> slots = size_slots(minimized, minimized.calls.size() - 1);
    std::optional<Case> half = minimized;
    for (int halvings = 0; halvings < 3 && !slots.empty() && cause.kind != FailureKind::hang;
         ++halvings) {
      half = repaired(slots.front().lowered(*half, (slots.front().value_in(*half) + 1) / 2));
      if (!half) break;
      const Verdict verdict = this_bug(*half);
      samples.add(*half, verdict);
      if (!verdict.failed()) break;
    }
    if (const auto wrap = wrap_between(samples.passing, samples.failing))
      given.push_back({Clause::Kind::measure, wrap->measure.name(), wrap->text,
                       std::int64_t{1} << wrap->power});
  }
  const Condition condition =
      tested_condition(minimized, cause.kind, given, samples, pace, this_bug);
  // Small calls that pass do not show where a huge failure begins, nor do those that are heavy only
  // by their strides.
  const double elements = Plan(minimized.calls.back().params, 0).elements;
  const auto is_telling = [&](const Params& params) {
    return is_near(params) && 4 * Plan(params, 0).elements >= elements;
  };
  return given.empty() && std::ranges::none_of(samples.passing, is_telling) ? Condition{}
                                                                            : condition;
}

/// Rounding errors cross their bound at some size or other, which other data would move. Only a
/// power of two is likely to be the kernel's own.
void drop_arbitrary_sizes(Condition& condition) {
  const auto is_arbitrary = [](const Clause& clause) {
    const bool is_tile = clause.kind == Clause::Kind::over &&
                         std::has_single_bit(static_cast<std::uint64_t>(clause.number));
    return clause.kind != Clause::Kind::among && !is_tile;
  };
  if (std::erase_if(condition.clauses, is_arbitrary) > 0) condition.is_exact = false;
}

/// The same values mean something else at other sizes and in other types. So only what is plain to
/// see is kept, and only the options that minimizing could not make simpler.
void drop_what_the_data_decides(Explanation& explanation, const Case& minimized,
                                const FailureKind& kind, const Evaluate& evaluate) {
  const OperatorSpec& op = minimized.op();
  std::erase_if(explanation.condition.clauses, [&](const Clause& clause) {
    if (clause.kind != Clause::Kind::among) return clause.kind > Clause::Kind::over;
    const std::size_t p = op.index_of(clause.name);
    if (op.parameters[p].kind == detail::ParameterSpec::Kind::real) return true;
    return minimized.calls.back().params.values[p] ==
               std::vector{op.parameters[p].options.front()} ||
           (!explanation.needs_non_finite && !op.parameters[p].is_layout &&
            fails_without_option(minimized, p, kind, evaluate));
  });
  explanation.condition.is_exact = false;
}

int distance_from_examples(const Explanation& explanation, const OperatorSpec& op) {
  const std::vector<Clause>& clauses = explanation.condition.clauses;
  const std::vector<Case> examples = examples_of(op);
  const auto unmet = [&](const Case& example) {
    return static_cast<int>(std::ranges::count_if(
        clauses, [&](const Clause& clause) { return !clause.holds(example.calls[0].params); }));
  };
  // Odd data and odd layouts are further from any example than other sizes are.
  int distance = (examples.empty() ? 0 : unmet(std::ranges::min(examples, {}, unmet))) +
                 2 * explanation.needs_non_finite;
  for (const Clause& clause : clauses) distance += clause.name.ends_with("_layout") ? 2 : 0;
  return distance;
}

}  // namespace

Explanation explain(const Case& minimized, const Cause& cause, const std::string& boundary,
                    Samples samples, const Pace& pace, const Evaluate& evaluate, bool is_python) {
  const Params& params = minimized.calls.back().params;
  const OperatorSpec& op = *params.op;
  samples.failing.push_back(params);
  const bool is_by_chance = cause.kind == FailureKind::mismatch && minimized.calls.size() == 1 &&
                            is_small(minimized) &&
                            passes_were_luck(minimized, samples.passing, evaluate);
  Explanation explanation{
      is_small(minimized) && cause.floor < 0x1p24
          ? tested_condition(minimized, cause.kind, {}, samples, pace, evaluate)
          : large_condition(minimized, cause, boundary, samples, pace, evaluate)};
  Condition& condition = explanation.condition;

  std::vector<std::string> parts = data_clauses(minimized, explanation, is_python);
  if (parts.empty() && (is_by_chance || needs_listed_values(minimized, evaluate)))
    parts.emplace_back("the inputs have certain values");
  const bool has_data_clauses = !parts.empty();
  if (cause.kind == FailureKind::imprecise ||
      (op.has_bounds && has_data_clauses && !explanation.needs_non_finite))
    drop_arbitrary_sizes(condition);
  if (has_data_clauses) drop_what_the_data_decides(explanation, minimized, cause.kind, evaluate);
  if (minimized.calls.size() > 1) {
    parts.insert(parts.begin(), "it follows another call");
    condition = {};
  }
  if (!condition.clauses.empty()) parts.push_back(condition.text(op));
  // A failure that takes certain values needs some room for them, and that is no precondition.
  const bool is_only_room =
      has_data_clauses && std::ranges::all_of(condition.clauses, &Clause::is_about_tiny_sizes);
  if (explanation.precondition.empty() && !is_only_room)
    explanation.precondition = precondition_for(condition, params, is_python);
  if (parts.empty() && condition.is_exact) parts.emplace_back("it is called at all");
  explanation.text = fmt::format("{}", fmt::join(parts, " and "));

  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = op.parameters[p];
    const auto names_it = [&](const Clause& clause) {
      return std::ranges::count(clause.names(), spec.name) > 0;
    };
    const std::vector<std::int64_t> simplest{is_size(spec) ? simplest_size(spec)
                                                           : spec.options.front()};
    if (params.values[p] != simplest || std::ranges::any_of(condition.clauses, names_it))
      explanation.relevant.push_back(spec.name);
  }
  explanation.distance = distance_from_examples(explanation, op);
  return explanation;
}

}  // namespace wavefuzz
