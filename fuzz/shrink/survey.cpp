#include "fuzz/shrink/survey.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "fuzz/generate/generator.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

double last_weight(const Case& c) {
  return weight_of(declare(c.calls.back().params, c.seed_of(c.calls.size() - 1)));
}

/// A failure that needs certain values comes and goes with the sizes only by chance.
bool has_plain_data(const Case& c) {
  return c.recipe <= Recipe::integers &&
         std::ranges::all_of(c.calls, [](const CaseCall& call) { return call.values.empty(); });
}

std::vector<Slot> single_sizes(const Case& c) {
  std::vector<Slot> slots = size_slots(c, c.calls.size() - 1);
  std::erase_if(slots, [&](const Slot& slot) { return c.op().parameters[slot.parameter].is_list; });
  return slots;
}

/// How many times the verdicts, in order, begin to be true.
int stretches(const std::vector<bool>& verdicts) {
  int count = 0;
  for (std::size_t i = 0; i < verdicts.size(); ++i)
    count += verdicts[i] && (i == 0 || !verdicts[i - 1]);
  return count;
}

/// Cases that differ from `base` in one size alone, in rising order: round ones, odd ones, and
/// those just above its own. Large ones cost more, and are fewer.
std::vector<Case> ladder(const Case& base, const Slot& slot, const Pace& pace) {
  const detail::ParameterSpec& spec = base.op().parameters[slot.parameter];
  const std::int64_t own = slot.value_in(base);
  std::set<std::int64_t> values{spec.min, own + 1, own + own / 16, own + own / 4, own + own / 2};
  for (int power = 0; power < 62 && spec.max >> power != 0; ++power) {
    const std::int64_t round = std::int64_t{1} << power;
    const std::optional<Case> valid =
        round < spec.min ? std::nullopt : repaired(slot.set(base, round));
    const bool is_light = valid && is_small(*valid);
    if (is_light || power % 4 == 3 || spec.max >> power == 1) values.insert({round, round + 1});
    if (is_light) values.insert(round + round / 2);
  }
  std::map<std::int64_t, Case> rungs;
  for (const std::int64_t value : values) {
    if (value < spec.min || value > spec.max) continue;
    std::optional<Case> valid = repaired(slot.set(base, value));
    if (valid && pace.affords(Plan(valid->calls.back().params, valid->seed)))
      rungs.try_emplace(slot.value_in(*valid), std::move(*valid));
  }
  std::vector<Case> cases;
  cases.reserve(rungs.size());
  for (auto& rung : rungs) cases.push_back(std::move(rung.second));
  return cases;
}

/// Sizes of 1 make most layouts alike, so those are tried where every size has some room.
std::vector<Case> other_options(const Case& minimized) {
  Case roomy = minimized;
  for (const Slot& slot : single_sizes(minimized)) {
    const std::int64_t value = slot.value_in(minimized);
    if (value < 3)
      roomy =
          slot.set(roomy, std::min<std::int64_t>(3, minimized.op().parameters[slot.parameter].max));
  }
  std::vector<Case> cases;
  for (std::size_t p = 0; p < minimized.op().parameters.size(); ++p) {
    const detail::ParameterSpec& spec = minimized.op().parameters[p];
    const Slot slot{Slot::every_call, p, 0};
    if (spec.is_layout && slot.value_in(minimized) == 0) continue;
    // Each configuration of a tuner is another kernel to compile.
    const std::size_t most = spec.is_configuration ? 4 : 8;
    for (const std::int64_t option : spec.options | std::views::take(most)) {
      if (auto valid = repaired(slot.set(spec.is_layout ? roomy : minimized, option)))
        cases.push_back(std::move(*valid));
    }
  }
  return cases;
}

/// `minimized` with each option in turn at its simplest.
std::vector<Case> simpler_options(const Case& minimized) {
  std::vector<Case> cases;
  for (std::size_t p = 0; p < minimized.op().parameters.size(); ++p) {
    const detail::ParameterSpec& spec = minimized.op().parameters[p];
    const Slot slot{Slot::every_call, p, 0};
    if (is_size(spec) || slot.value_in(minimized) == spec.options.front()) continue;
    if (auto valid = repaired(slot.set(minimized, spec.options.front())))
      cases.push_back(std::move(*valid));
  }
  return cases;
}

/// `base` under each other option, and some cases that owe nothing to it.
std::vector<Case> other_kinds(const Case& base, const Target& target, const Pace& pace) {
  constexpr int fresh_cases = 24;
  std::vector<Case> cases;
  for (std::size_t p = 0; p < base.op().parameters.size(); ++p) {
    const detail::ParameterSpec& spec = base.op().parameters[p];
    if (spec.is_compile_time || spec.is_configuration || spec.is_layout) continue;
    for (const std::int64_t option : spec.options) {
      if (auto valid = repaired(Slot{Slot::every_call, p, 0}.set(base, option)))
        cases.push_back(std::move(*valid));
    }
  }
  const Pace small = pace.for_small_cases();
  const Generator generator(base.op(), target, small);
  Rng rng(1);
  for (int i = 0; i < fresh_cases; ++i) {
    Case& c = cases.emplace_back(generator.fresh(rng));
    if (target.needs_integers) c.recipe = Recipe::integers;
  }
  return cases;
}

/// A series of cases, of which only so many may fail: some failures cost a process, or a timeout.
struct Series {
  std::vector<Case> cases;
  int failures_left;
  bool comes_first = false;
  std::vector<Status> statuses = std::vector(cases.size(), Status::skipped);
};

/// Options say most about a failure, and light cases cost least, so those come first in case time
/// runs out.
std::vector<Case> run_series(std::vector<Series>& all, const Evaluate& evaluate) {
  std::set<std::tuple<bool, double, std::size_t, std::size_t>> order;
  for (std::size_t s = 0; s < all.size(); ++s) {
    for (std::size_t i = 0; i < all[s].cases.size(); ++i)
      order.emplace(!all[s].comes_first, last_weight(all[s].cases[i]), s, i);
  }
  std::vector<Case> passed;
  std::map<std::string, Status> known;
  for (const auto& [waits, weight, s, i] : order) {
    if (all[s].failures_left == 0) continue;
    const Case& c = all[s].cases[i];
    const auto [entry, is_new] = known.try_emplace(dump(to_json(c)));
    if (is_new) {
      const Verdict verdict = evaluate(c);
      entry->second = verdict.passed() ? Status::passed : verdict.status;
      if (verdict.passed()) passed.push_back(c);
    }
    all[s].statuses[i] = entry->second;
    all[s].failures_left -= entry->second == Status::failed;
  }
  return passed;
}

/// The first value above `own` that passes, unless failures keep coming back along the ladder.
std::optional<std::int64_t> ceiling_of(const Series& ladder, const Slot& slot, std::int64_t own) {
  constexpr int most_stretches = 3;
  std::optional<std::int64_t> ceiling;
  std::vector<bool> fails{true};
  for (std::size_t i = 0; i < ladder.cases.size(); ++i) {
    const std::int64_t value = slot.value_in(ladder.cases[i]);
    const Status status = ladder.statuses[i];
    if (value <= own || (status != Status::passed && status != Status::failed)) continue;
    fails.push_back(status == Status::failed);
    if (status == Status::passed && !ceiling) ceiling = value;
  }
  return stretches(fails) <= most_stretches ? ceiling : std::nullopt;
}

/// The case a share of the way from `from` to `to`, in `slots`, and otherwise like `to`.
std::optional<Case> on_the_way(const Case& from, const Case& to, const std::vector<Slot>& slots,
                               double share) {
  Case c = to;
  for (const Slot& slot : slots) {
    const auto start = static_cast<double>(slot.value_in(from));
    const double value =
        std::ceil(start + share * (static_cast<double>(slot.value_in(to)) - start));
    c = slot.set(std::move(c), static_cast<std::int64_t>(value));
  }
  return repaired(std::move(c));
}

/// Whether the step from passing to failing just below `upper` comes again: as far above it as it
/// is above `lower`, or at twice its size.
bool edge_repeats(const Case& lower, const Case& upper, const Slot& slot,
                  const Evaluate& evaluate) {
  const std::optional<Case> below = step_down(upper, slot);
  if (!below) return false;
  const std::int64_t value = slot.value_in(upper), step = value - slot.value_in(*below);
  const std::int64_t max = upper.op().parameters[slot.parameter].max;
  return std::ranges::any_of(
      std::array{value - slot.value_in(lower), value - step}, [&](std::int64_t distance) {
        if (distance > max - value) return false;
        const auto failing = repaired(slot.set(upper, value + distance));
        const auto passing = repaired(slot.set(upper, value + distance - step));
        return failing && passing && evaluate(*passing).passed() && evaluate(*failing).failed();
      });
}

}  // namespace

Survey survey(const Case& minimized, const std::optional<Case>& nearest_passing,
              const FailureKind& kind, const Target& target, const Pace& pace,
              const Evaluate& evaluate) {
  const int failures = kind == FailureKind::hang ? 1 : is_fatal(kind) ? 2 : -1;
  const std::vector<Slot> slots = single_sizes(minimized);
  std::vector<Series> all;
  all.reserve(2 * slots.size() + 2);
  for (const Slot& slot : slots) all.push_back({ladder(minimized, slot, pace), failures});
  if (nearest_passing) {
    for (const Slot& slot : single_sizes(*nearest_passing))
      all.push_back({ladder(*nearest_passing, slot, pace), failures});
  }
  all.push_back({other_kinds(nearest_passing.value_or(minimized), target, pace), failures});
  all.push_back({other_options(minimized), failures, is_small(minimized)});
  // Each hang costs a timeout, so only the cases that are lighter than the failing one are tried.
  for (Series& series : all) {
    const auto may_hang = [&](const Case& c) { return last_weight(c) >= last_weight(minimized); };
    if (kind == FailureKind::hang) std::erase_if(series.cases, may_hang);
  }

  Samples samples;
  if (nearest_passing && nearest_passing->calls.size() == minimized.calls.size())
    samples.add(*nearest_passing, passing());
  // Only cases with the same data say anything about the sizes at which it fails.
  const auto sampling = [&](const Case& c) {
    Verdict verdict = evaluate(c);
    // A sample of a huge launch may well miss what a small call shows, such as a lost tail.
    if (verdict.status == Status::partial && is_small(minimized)) return Verdict{};
    if (c.calls.size() == minimized.calls.size() && c.seed == minimized.seed &&
        c.recipe == minimized.recipe)
      samples.add(c, verdict);
    return verdict;
  };
  // A target that compiles may have time for little else, and no condition may leave these out.
  if (kind != FailureKind::hang && is_small(minimized)) {
    for (const Case& c : simpler_options(minimized)) sampling(c);
    const std::vector<Case> examples = examples_of(minimized.op());
    if (!examples.empty() && is_small(examples.front()))
      sampling(Case{minimized.seed, minimized.recipe, examples.front().calls});
  }
  Survey result{run_series(all, sampling), {}, {}};
  result.samples = std::move(samples);
  for (std::size_t i = 0; i < slots.size() && has_plain_data(minimized); ++i) {
    if (const auto ceiling = ceiling_of(all[i], slots[i], slots[i].value_in(minimized)))
      result.ceilings[minimized.op().parameters[slots[i].parameter].name] = *ceiling;
  }
  return result;
}

bool lie_apart(const Case& earlier, const Case& later, const Evaluate& evaluate) {
  if (earlier.calls == later.calls) return false;
  if (!evaluate(earlier).failed()) return true;

  std::vector<Slot> slots = single_sizes(later);
  std::erase_if(slots, [&](const Slot& s) { return s.value_in(earlier) == s.value_in(later); });
  const auto sizes_decide = [&](Case c) {
    c.seed += max_calls;
    return has_plain_data(c) && evaluate(c).failed();
  };
  if (slots.empty() || earlier.calls.size() != later.calls.size() ||
      on_the_way(earlier, later, slots, 0).value_or(later).calls != earlier.calls ||
      !sizes_decide(earlier) || !sizes_decide(later)) {
    return false;
  }

  const bool rises = slots.front().value_in(earlier) < slots.front().value_in(later);
  const Case &lower = rises ? earlier : later, &upper = rises ? later : earlier;
  std::set<double> shares{0.375, 0.625};
  for (const int power : {1, 2, 3, 5, 7, 10})
    shares.insert({std::ldexp(1, -power), 1 - std::ldexp(1, -power)});
  std::vector<Case> between;
  const auto add = [&](std::optional<Case> c) {
    const auto is_it = [&](const Case& other) { return other.calls == c->calls; };
    if (c && !is_it(lower) && !is_it(upper) && std::ranges::none_of(between, is_it))
      between.push_back(std::move(*c));
  };
  for (const double share : shares) add(on_the_way(lower, upper, slots, share));
  if (slots.size() == 1) add(step_down(upper, slots.front()));
  std::vector<bool> passes;
  std::optional<Case> spared;
  for (const Case& c : between) {
    const Verdict verdict = evaluate(c);
    if (verdict.checked()) passes.push_back(verdict.passed());
    if (verdict.passed()) spared = c;
  }
  if (!spared || stretches(passes) != 1) return false;
  // A failure that depends on the data spares a case now and then, whatever its sizes.
  for (int other_seeds = 8; other_seeds > 0; --other_seeds) {
    spared->seed += max_calls;
    if (evaluate(*spared).failed()) return false;
  }
  // Across several sizes, a product may land on a multiple of a tile once or twice by chance.
  return slots.size() == 1 ? !edge_repeats(lower, upper, slots.front(), evaluate)
                           : std::ranges::count(passes, true) >= 3;
}

}  // namespace wavefuzz
