#include "fuzz/generate/generator.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/generate/boundary.hpp"
#include "fuzz/model/ablation.hpp"
#include "fuzz/model/layout.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

constexpr std::size_t most_generated_calls = 3;
constexpr int attempts = 1000;

void redraw_data(Case& c, Rng& rng) {
  c.seed = rng.below(1 << 20);
  using enum Recipe;
  // The others reach the ends of fp32, where few results are well posed.
  static constexpr std::array fair{ordinary, ordinary, ordinary, normal, normal, integers, integers,
                                   ties,     clusters, zeros,    nans,   masks,  masks,    holes,
                                   offset,   offset,   spikes,   scales, scales, halves,   depths};
  c.recipe = c.op().has_bounds ? rng.pick(fair)
             : rng.one_in(2)   ? ordinary
                               : static_cast<Recipe>(rng.below(static_cast<int>(depths)));
}

void change_parameter(Params& params, std::size_t p, Rng& rng) {
  if (is_size(params.op->parameters[p]) && rng.one_in(4)) return snap_to_tile(params, p, rng);
  rng.one_in(2) ? redraw(params, p, rng) : nudge(params, p, rng);
}

/// A repeat of a call, most often with other sizes and the same options, as a cache would see it.
void add_call(Case& c, Rng& rng) {
  CaseCall added = rng.pick(c.calls);
  const std::vector<std::size_t> sizes = size_parameters(c.op());
  for (std::int64_t n = sizes.empty() ? 0 : rng.log_between(0, 4); n > 0; --n) {
    change_parameter(added.params, rng.pick(sizes), rng);
  }
  c.calls.insert(c.calls.begin() + rng.below(c.calls.size() + 1), std::move(added));
}

void change(Case& c, Rng& rng) {
  const std::int64_t choice = rng.below(16);
  const std::size_t parameters = c.op().parameters.size();
  if (choice < 3 || parameters == 0) {
    redraw_data(c, rng);
  } else if (choice == 3 && c.calls.size() < most_generated_calls) {
    add_call(c, rng);
  } else if (choice < 7 && c.calls.size() > 1) {
    std::swap(rng.pick(c.calls), c.calls.back());
    if (choice != 4) c.calls.pop_back();
  } else {
    const std::size_t p = rng.below(parameters);
    Params& changed = rng.pick(c.calls).params;
    change_parameter(changed, p, rng);
    if (is_size(c.op().parameters[p]) ? rng.one_in(2) : rng.one_in(4)) return;
    for (CaseCall& call : c.calls) call.params.values[p] = changed.values[p];
  }
}

/// Scales sizes down until the call weighs no more than `limit`, or can lose no more.
Params fit(Params params, std::uint64_t seed, double limit, Rng& rng) {
  double weight = weight_of(declare(params, seed));
  for (int stalls = 0; weight > limit && stalls < 24 && !params.values.empty();) {
    const std::size_t p = rng.below(params.values.size());
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (!is_size(spec) && !spec.is_list) {
      stalls += rng.one_in(4);
      continue;
    }
    Params smaller = params;
    std::vector<std::int64_t>& values = smaller.values[p];
    const double divisor = std::max(2.0, std::pow(weight / limit, rng.between(2, 8) / 8.0));
    const auto scaled = [&](std::int64_t v, std::int64_t least) {
      return std::max(static_cast<std::int64_t>(static_cast<double>(v) / divisor), least);
    };
    if (spec.is_list && (!is_size(spec) || rng.one_in(2))) {
      values.resize(scaled(std::ssize(values), spec.min_length));
    } else {
      for (std::int64_t& v : values) v = v < 0 ? v : scaled(v, simplest_size(spec));
    }
    std::optional<Params> valid = smaller == params ? std::nullopt : repair(std::move(smaller));
    const double lighter = valid ? weight_of(declare(*valid, seed)) : weight;
    if (lighter < weight) {
      weight = lighter;
      params = std::move(*valid);
    } else {
      ++stalls;
    }
  }
  return params;
}

/// An operator whose least call is heavy still needs room for several tiles.
double small_limit(const Params& params, std::uint64_t seed, Rng& rng) {
  Params least = params;
  for (const std::size_t p : size_parameters(*params.op)) {
    std::ranges::fill(least.values[p], simplest_size(params.op->parameters[p]));
  }
  const std::optional<Params> valid = repair(std::move(least));
  const double floor = valid ? weight_of(declare(*valid, seed)) : 0;
  const double usual = std::ldexp(1.0, static_cast<int>(8 + rng.below(6) + rng.below(6)));
  return std::min(std::max(usual, floor * rng.log_between(2, 16)), Pace::small_weight);
}

/// Without the solver, sizes are drawn from their whole ranges.
std::optional<Params> reach(Params params, std::uint64_t seed, const Measure& measure,
                            double boundary, Side side, Rng& rng) {
  if (ablation() != Ablation::solver)
    return solve_boundary(std::move(params), seed, measure, boundary, side, rng);
  for (const std::size_t p : size_parameters(*params.op)) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (!params.values[p].empty()) rng.pick(params.values[p]) = rng.log_between(spec.min, spec.max);
  }
  return repair(std::move(params));
}

/// A loop over blocks takes its second pass only on a long row, and few small cases have one.
std::optional<Params> with_one_long_axis(Params params, std::uint64_t seed, Rng& rng) {
  std::vector<std::size_t> sizes = size_parameters(*params.op);
  std::erase_if(sizes, [&](std::size_t p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    return spec.is_configuration || params.values[p].empty();
  });
  if (sizes.empty()) return std::nullopt;
  for (const std::size_t p : sizes) {
    const std::int64_t few = simplest_size(params.op->parameters[p]) + rng.below(3);
    for (std::int64_t& v : params.values[p]) v = std::min(v, few);
  }
  const std::size_t p = rng.pick(sizes), item = rng.below(params.values[p].size());
  const detail::ParameterSpec& spec = params.op->parameters[p];
  const std::int64_t least = std::int64_t{1} << rng.between(11, 16);
  for (std::int64_t length = least + rng.below(least); length >= 1024; length /= 2) {
    params.values[p][item] = std::clamp(length, spec.min, spec.max);
    std::optional<Params> valid = repair(params);
    if (valid && weight_of(declare(*valid, seed)) <= Pace::small_weight) return valid;
  }
  return std::nullopt;
}

int draw_power(bool large, Rng& rng) {
  if (!large) return static_cast<int>(rng.one_in(8) ? 16 : rng.between(3, 15));
  constexpr std::array<int, 6> famous{16, 31, 31, 31, 32, 32};
  return rng.one_in(3) ? static_cast<int>(rng.between(8, 33)) : rng.pick(famous);
}

}  // namespace

Case Generator::fresh(Rng& rng) const {
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Case c{.calls = {{Params(*op_)}}};
    redraw_data(c, rng);
    for (std::size_t p = 0; p < op_->parameters.size(); ++p) redraw(c.calls[0].params, p, rng);
    if (!examples_.empty() && rng.one_in(3)) {
      c.calls = rng.pick(examples_).calls;
      for (std::int64_t n = rng.log_between(1, 4); n > 0; --n) change(c, rng);
    }
    if (rng.one_in(6)) add_call(c, rng);
    if (std::optional<Case> valid = finish(std::move(c), rng)) return std::move(*valid);
  }
  throw input_error(
      "operator {}: no valid case in {} draws; narrow its sizes, or replace `require` with rules "
      "that repair",
      op_->name, attempts);
}

Case Generator::mutate(const Case& parent, Rng& rng) const {
  while (ablation() != Ablation::feedback && !rng.one_in(6)) {
    Case c = parent;
    for (std::int64_t n = rng.log_between(1, 4); n > 0; --n) change(c, rng);
    std::optional<Case> valid = finish(std::move(c), rng);
    if (valid && *valid != parent) return std::move(*valid);
  }
  return fresh(rng);
}

Case Generator::cross(const Case& a, const Case& b, Rng& rng) const {
  if (ablation() == Ablation::feedback) return fresh(rng);
  Case c = a;
  const Params& donor = rng.pick(b.calls).params;
  if (c.calls.size() < most_generated_calls && rng.one_in(8)) {
    c.calls.push_back({donor});
  } else {
    for (std::size_t p = 0; p < donor.values.size(); ++p) {
      if (rng.one_in(2)) continue;
      for (CaseCall& call : c.calls) call.params.values[p] = donor.values[p];
    }
  }
  redraw_data(c, rng);
  std::optional<Case> valid = finish(std::move(c), rng);
  return valid ? std::move(*valid) : mutate(a, rng);
}

std::optional<Case> Generator::grow(Growth growth, Rng& rng) const {
  if (ablation() == Ablation::feedback) return std::nullopt;
  Params& params = growth.c.calls[0].params;
  const std::uint64_t seed = growth.c.seed_of(0);
  // An index that counts vectors of up to 16 elements overflows that much later.
  const double boundary =
      std::ldexp(1.0, static_cast<int>(rng.one_in(3) ? rng.between(33, 35) : rng.between(31, 32)));
  using enum Measure::Kind;
  for (const Measure::Kind kind :
       {row_offset, elements, row_offset, elements, elements, bytes, bytes}) {
    const Measure measure{kind, growth.tensor};
    std::optional<Params> solved = reach(params, seed, measure, boundary, Side::over, rng);
    if (!solved || !pace_->affords(Plan(*solved, seed))) continue;
    params = std::move(*solved);
    return std::move(growth.c);
  }
  return std::nullopt;
}

/// Makes each call valid, small and mostly as the tuner would run it; then may move one of them to
/// a boundary, which keeps its options.
std::optional<Case> Generator::finish(Case c, Rng& rng) const {
  for (std::size_t i = 0; i < c.calls.size(); ++i) {
    make_contiguous(c.calls[i].params, Layout::huge_stride);  // It makes a case large.
    std::optional<Params> params = repair(std::move(c.calls[i].params));
    if (!params) return std::nullopt;
    const double limit = small_limit(*params, c.seed_of(i), rng);
    params = tune(fit(std::move(*params), c.seed_of(i), limit, rng), rng);
    if (!params || !pace_->affords(Plan(*params, c.seed_of(i)))) return std::nullopt;
    c.calls[i] = {std::move(*params)};
  }
  const bool large = pace_->large_case_is_due() && rng.one_in(4);
  Params& last = c.calls.back().params;
  if (!large && (op_->has_bounds || op_->check) && rng.one_in(10)) {
    const std::uint64_t seed = c.seed_of(c.calls.size() - 1);
    std::optional<Params> long_row = with_one_long_axis(last, seed, rng);
    if (long_row && pace_->affords(Plan(*long_row, seed))) last = std::move(*long_row);
    return c;
  }
  if (!large && !rng.one_in(12)) return c;
  if (std::optional<Params> far =
          large && rng.one_in(3) ? with_huge_stride(last, c.seed, rng) : std::nullopt) {
    last = std::move(*far);
  } else if (std::optional<Params> moved =
                 at_boundary(last, c.seed_of(c.calls.size() - 1), large, rng))
    last = std::move(*moved);
  return c;
}

std::optional<Params> Generator::with_huge_stride(Params params, std::uint64_t seed,
                                                  Rng& rng) const {
  std::vector<std::size_t> layouts;
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    if (op_->parameters[p].is_layout) layouts.push_back(p);
  }
  if (layouts.empty()) return std::nullopt;
  params.values[rng.pick(layouts)] = {static_cast<std::int64_t>(Layout::huge_stride)};
  const std::optional<Params> valid = repair(std::move(params));
  return valid && pace_->affords(Plan(*valid, seed)) ? valid : std::nullopt;
}

/// Now and then it keeps a configuration that is not offered, to test the refusal and the tuner.
std::optional<Params> Generator::tune(const Params& params, Rng& rng) const {
  if (target_.tune == nullptr || rng.one_in(8)) return params;
  const Offers offers = offers_for(target_, params);
  if (offers.empty() || is_offered(offers, params)) return params;
  Params tuned = params;
  for (const auto& [p, value] : rng.pick(offers)) tuned.values[p] = {value};
  return repair(std::move(tuned));
}

std::optional<Params> Generator::at_boundary(const Params& params, std::uint64_t seed, bool large,
                                             Rng& rng) const {
  const std::vector<Measure> measures = measures_of(declare(params, seed));
  // These are drawn once, or the boundaries that are cheap to reach would crowd out the others.
  const double boundary = std::ldexp(1.0, draw_power(large, rng));
  constexpr std::array sides{Side::under, Side::on, Side::over, Side::over};
  const Side side = rng.pick(sides);
  const bool is_rare = rng.one_in(16);
  for (int attempt = 0; attempt < (large ? 24 : 1); ++attempt) {
    std::optional<Params> solved = reach(params, seed, rng.pick(measures), boundary, side, rng);
    if (!solved) continue;
    const Plan plan(*solved, seed);
    if ((large || weight_of(plan.full) <= Pace::small_weight) && pace_->affords(plan, is_rare))
      return solved;
  }
  return std::nullopt;
}

}  // namespace wavefuzz
