#include "fuzz/shrink/challenge.hpp"

#include <algorithm>

#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

/// At some sizes a layout is the contiguous one, and that a call passes there says nothing of it.
Params with_true_layouts(Params params) {
  for (const detail::TensorSpec& spec : declare(params, 0).specs) {
    const std::size_t p = place_of(*params.op, spec.name + "_layout");
    if (!spec.has_any_layout || p == params.values.size()) continue;
    bool is_dense = true;
    std::int64_t stride = 1;
    for (std::size_t axis = spec.shape.size(); spec.storage && axis-- > 0;) {
      const std::int64_t length = spec.shape[axis].size();
      is_dense = is_dense && (length == 1 || spec.storage->strides[axis] == stride);
      stride *= length;
    }
    if (is_dense && (!spec.storage || spec.storage->offset == 0)) params.values[p] = {0};
  }
  return params;
}

bool holds_of_all(const Clause& clause, const Samples& samples) {
  return std::ranges::all_of(samples.failing, std::bind_front(&Clause::holds, &clause));
}

Condition learn(const Params& anchor, std::vector<Clause> given, const Samples& samples) {
  std::erase_if(given, [&](const Clause& clause) { return !holds_of_all(clause, samples); });
  Condition condition = learn_condition(samples.failing, samples.passing, given);
  if (!condition.is_exact)
    condition = learn_part(anchor, samples.failing, samples.passing).value_or(condition);
  // A huge case is tried in few layouts, so that it fails in the plain one is no news.
  const auto is_plain = [](const Clause& clause) {
    return clause.kind == Clause::Kind::among && clause.options.front() == "contiguous";
  };
  if (!given.empty() && std::erase_if(condition.clauses, is_plain) > 0) condition.weaken();
  return condition;
}

/// In turn: a failing call that leaves one clause, which should pass; a passing call that gets the
/// parameters of the condition from a failing one, which should fail; and a call nearby.
Params challenger(int round, const Samples& samples, const Condition& condition, Rng& rng) {
  Params params = rng.pick(samples.failing);
  if (round % 4 == 0 && !condition.clauses.empty()) {
    condition.clauses[round / 4 % condition.clauses.size()].escape(params, rng);
    return params;
  }
  if (round % 4 == 1 && !condition.clauses.empty() && !samples.passing.empty()) {
    Params moved = rng.pick(samples.passing);
    for (const Clause& clause : condition.clauses) {
      for (const std::string& name : clause.names())
        moved.values[place_of(*params.op, name)] = params.values[place_of(*params.op, name)];
    }
    return moved;
  }
  for (const Clause& clause : condition.clauses) {
    const bool is_on_tile = clause.kind == Clause::Kind::multiple;
    if (round % 8 != 2 || (!is_on_tile && clause.kind != Clause::Kind::not_multiple)) continue;
    // An odd multiple of the step, or of half of it, shows whether the step is too fine or coarse.
    const std::int64_t step = is_on_tile ? clause.number : clause.number / 2;
    const std::size_t p = place_of(*params.op, clause.name);
    for (std::int64_t& v : params.values[p])
      v = std::min(((v + step - 1) / step | 1) * step, params.op->parameters[p].max);
    return params;
  }
  for (std::int64_t n = rng.between(1, 3); n > 0; --n) {
    const std::size_t p = rng.below(params.values.size());
    rng.one_in(2) ? redraw(params, p, rng) : nudge(params, p, rng);
  }
  return params;
}

/// Round and random sizes seldom meet a pattern of remainders, and sizes in a row do.
std::vector<Params> next_sizes(const Params& anchor) {
  constexpr std::int64_t count = 16;
  std::vector<Params> calls;
  for (std::int64_t step = 1; step <= count; ++step) {
    for (const std::size_t p : size_parameters(*anchor.op)) {
      const detail::ParameterSpec& spec = anchor.op->parameters[p];
      if (!spec.is_list && anchor.values[p][0] <= spec.max - step)
        calls.emplace_back(anchor).values[p][0] += step;
    }
  }
  return calls;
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
    passing.push_back(with_true_layouts(params));
}

Condition tested_condition(const Case& minimized, const FailureKind& kind,
                           const std::vector<Clause>& given, Samples& samples, const Pace& pace,
                           const Evaluate& evaluate) {
  constexpr int first_rounds = 16, most_rounds = 256, enough_in_a_row = 40;
  const Params& anchor = minimized.calls.back().params;
  const double heaviest = std::max(Pace::small_weight / 4, 2 * weight_of(declare(anchor, 0)));
  // A hang costs a timeout, and a fault a process.
  int failures_left = kind == FailureKind::hang || anchor.values.empty() ? 0
                      : is_fatal(kind)                                   ? 3
                                                                         : -1;
  Condition condition = learn(anchor, given, samples);
  int refutations = 0, in_a_row = 0;
  const auto try_call = [&](Params params) {
    Case drawn = minimized;
    drawn.calls.back().params = std::move(params);
    const std::optional<Case> c = repaired(std::move(drawn));
    if (!c || failures_left == 0) return;
    const Params& tried = c->calls.back().params;
    const Plan plan(tried, c->seed);
    if (weight_of(plan.full) > heaviest || !pace.affords(plan, true) ||
        std::ranges::count(samples.failing, tried) + std::ranges::count(samples.passing, tried) > 0)
      return;
    const Verdict verdict = evaluate(*c);
    samples.add(*c, verdict);
    failures_left -= verdict.failed();
    if (!verdict.checked()) return;
    const bool is_surprise = verdict.failed()
                                 ? !condition.holds(tried)
                                 : condition.is_exact && condition.holds(with_true_layouts(tried));
    // A failure of another bug leaves the condition as it was.
    const std::string before = condition.text(*anchor.op);
    if (is_surprise) condition = learn(anchor, given, samples);
    const bool is_refuted = condition.text(*anchor.op) != before;
    in_a_row = is_refuted ? 0 : in_a_row + 1;
    refutations += is_refuted;
  };
  Rng rng(1);
  for (int round = 0; round < most_rounds && in_a_row < enough_in_a_row && failures_left != 0;
       ++round) {
    try_call(challenger(round, samples, condition, rng));
    if (round != first_rounds || !is_small(minimized)) continue;
    std::ranges::for_each(next_sizes(anchor), try_call);
    in_a_row = 0;
  }
  if (!condition.is_exact) return learn(anchor, given, samples);
  // Enough clauses fit any calls. If one such fit after another was refuted, so would this one be.
  if (refutations > std::max(in_a_row, 4)) {
    std::erase_if(condition.clauses, [&](const Clause& c) { return !holds_of_all(c, samples); });
    condition.weaken();
  }
  return condition;
}

}  // namespace wavefuzz
