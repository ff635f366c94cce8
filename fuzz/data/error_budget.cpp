#include "fuzz/data/error_budget.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "fuzz/base/error.hpp"
#include "fuzz/base/random.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/model/limit.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;
using Types = detail::OperatorSpec::Types;

// In roundings. docs/accuracy.md states each of these.
constexpr double input_roundings = 8, step_roundings = 2, inner_roundings = 4, output_roundings = 4;

/// A subnormal of fp32 that was flushed, after a large input has multiplied it.
constexpr double flushed = 0x1p-100;

/// Its values lie so far apart that they are steps, and not a rounding.
bool has_steps(const TensorSpec& spec) { return !is_float(spec.dtype) || size_of(spec.dtype) == 1; }

/// Of the coarsest type that a kernel could compute in.
double own_roundoff(const Tensors& tensors) {
  double roundoff = 0;
  for (const TensorSpec& spec : tensors.specs) {
    if (!has_steps(spec) && spec.role != TensorSpec::Role::scratch)
      roundoff = std::max(roundoff, roundoff_of(spec.dtype));
  }
  return roundoff > 0 ? roundoff : 0x1p-24;
}

/// The longest sum that may lie behind an element of an output.
struct Sum {
  double terms, repeats;

  /// In roundings. Errors mostly cancel, but a sum over a repeating size meets the same terms again
  /// and again, and their errors add up.
  double usual_error() const { return std::max(std::sqrt(terms), std::min(repeats / 8, 0x1p14)); }
  /// So do those of like terms that one thread adds to a dominant one. Few threads add over 256.
  double serial_error() const { return std::min(terms, 256.0); }
};

Sum sum_behind(const Plan& plan, const Tensors& seen, std::size_t index) {
  const auto per_output = [&](const Tensors& tensors, const TensorSpec& input) {
    return elements_of(input) / std::max(elements_of(tensors.specs[index]), 1.0);
  };
  double terms = 1, whole_terms = plan.full.longest_sum;
  for (std::size_t i = 0; i < seen.specs.size(); ++i) {
    if (!is_read(seen.specs[i])) continue;
    terms = std::max(terms, per_output(seen, seen.specs[i]));
    whole_terms = std::max(whole_terms, per_output(plan.full, plan.full.specs[i]));
    for (const Extent& axis : seen.specs[i].shape)
      terms = std::max(terms, static_cast<double>(axis.size()));
  }
  return {std::max(terms, whole_terms), whole_terms / terms};
}

/// Whole numbers too large for 16 bits show that it only adds and multiplies, and has a long sum.
bool is_exact_sum(const Numbers& truth) {
  return std::ranges::all_of(truth, [](double t) { return t == std::floor(t); }) &&
         std::ranges::any_of(truth, [](double t) { return std::abs(t) > 256; });
}

/// Where the tensors are fp16, so may intermediates be. Those lose their last subnormal step near
/// zero, and any input may then multiply that loss.
double underflow_error(const Tensors& seen, const std::vector<Bytes>& drawn) {
  if (own_roundoff(seen) != roundoff_of(DType::fp16)) return 0;
  double factor = output_roundings;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (!is_read(seen.specs[i]) || seen.specs[i].dtype != DType::fp16) continue;
    for (const double x : read_numbers(DType::fp16, drawn[i])) {
      if (std::isfinite(x)) factor = std::max(factor, std::abs(x));
    }
  }
  return factor * 0x1p-24;
}

/// Relative errors.
struct Allowance {
  double nudge, noise, output;
  double floor;  ///< Absolute.
};

Allowance allowance_for(const Plan& plan, const Tensors& seen, std::size_t index,
                        const Numbers& truth, bool has_whole_numbers, Precision asked) {
  const TensorSpec& spec = seen.specs[index];
  const Precision precision = std::max(spec.precision, asked);
  const double own = own_roundoff(seen), accumulator = std::min(own, 0x1p-24);
  const Sum sum = sum_behind(plan, seen, index);
  const double inner = std::max(sum.usual_error() * accumulator, roundoff_of(precision));
  const bool is_strict = precision == Precision::own;

  double largest = 0, squares = 0;
  for (const double t : truth) {
    if (!std::isfinite(t)) continue;
    largest = std::max(largest, std::abs(t));
    squares += t * t / static_cast<double>(truth.size());
  }
  // Fast functions such as tanh are accurate to a share of 1, and not of their result. Where noise
  // cannot be put inside the reference, this also stands for terms that cancel whatever the inputs.
  const bool sees_inside = seen.op->reference_types == Types::any;
  const double scale =
      is_strict && sees_inside ? std::min(largest, 1.0) : std::max(std::sqrt(squares), 1.0);
  const double floor = output_roundings * (is_strict ? accumulator : 0x1p-23) * scale +
                       (own < 0x1p-24 ? 0 : flushed);

  const double coarsest = std::max(own, inner), noise = inner_roundings * inner;
  if (has_steps(spec))
    return {is_strict ? std::max(step_roundings * own, input_roundings * inner)
                      : input_roundings * coarsest,
            noise, 0, 0};
  if (is_strict && has_whole_numbers && seen.op->reference_types != Types::own &&
      is_exact_sum(truth))
    return {input_roundings * inner, noise, std::max(2 * own, output_roundings * inner), floor};
  return {input_roundings * coarsest, noise,
          std::max(output_roundings * coarsest, sum.serial_error() * accumulator), floor};
}

/// Nothing if the reference refuses inputs that are off, as one that turns them into indices may.
std::optional<std::vector<Numbers>> try_run(const WideReference& reference,
                                            const WideReference::Way& way) {
  try {
    return reference.run(way);
  } catch (const Error& error) {
    if (error.status != bad_input) throw;
  } catch (const TooLarge&) {
    return std::nullopt;
  }
  return std::nullopt;
}

WideReference::Way way_of(const Tensors& seen, int run, double nudge, double noise) {
  const Types types = seen.op->reference_types;
  const bool is_fp64 = types == Types::fp64 || own_roundoff(seen) < 0x1p-24;
  // Noise inside the reference is slow, so the first runs go without.
  const bool is_noisy = types == Types::any && run >= Leniency::few_runs && run % 2 == 0;
  return {types == Types::own ? std::nullopt : std::optional(is_fp64 ? DType::fp64 : DType::fp32),
          is_noisy ? 0 : nudge, is_noisy ? noise : 0, mix(seen.seed, run)};
}

/// Where a function saturates, as a softmax of huge scores does, a large nudge leaps over the near
/// ties that fp32 decides by its rounding. So the last word also has runs in plain fp32.
std::vector<WideReference::Way> ways_for(const Tensors& seen, const Leniency& leniency,
                                         double nudge, double noise) {
  constexpr int fine_runs = 8;
  const double fine = std::min(nudge, input_roundings * 0x1p-24);
  std::vector<WideReference::Way> ways;
  ways.reserve(leniency.runs + fine_runs);
  for (int run = 0; run < leniency.runs; ++run) ways.push_back(way_of(seen, run, nudge, noise));
  for (int run = 0; run < fine_runs && leniency.runs == Leniency::all_runs; ++run) {
    WideReference::Way& way = ways.emplace_back(way_of(seen, 0, run == 0 ? 0 : fine, 0));
    way.seed = mix(seen.seed, leniency.runs + run);
  }
  return ways;
}

void widen(Range& range, const Numbers& seen) {
  for (std::size_t i = 0; i < seen.size(); ++i) {
    // Once NaN, the low end stays so.
    if (!std::isfinite(seen[i])) range.low[i] = NAN;
    if (seen[i] < range.low[i]) range.low[i] = seen[i];
    range.high[i] = std::max(range.high[i], seen[i]);
  }
}

/// A few runs may all stray to one side, so a smooth output gets the larger distance on both.
void add_margins(Range& range, const Numbers& truth, const Allowance& allowance) {
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double radius = std::max(truth[i] - range.low[i], range.high[i] - truth[i]) +
                          allowance.output * std::abs(truth[i]) + allowance.floor;
    range.low[i] = truth[i] - radius;
    range.high[i] = truth[i] + radius;
  }
}

}  // namespace

std::vector<Range> error_budgets(const Plan& plan, const Tensors& seen,
                                 const std::vector<Bytes>& drawn, const std::vector<Numbers>& truth,
                                 bool has_whole_numbers, const Leniency& leniency) {
  std::vector<Range> ranges(drawn.size());
  std::vector<Allowance> allowances(drawn.size());
  std::map<std::pair<double, double>, std::vector<std::size_t>> sharing_runs;
  const double underflow = underflow_error(seen, drawn);
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (!seen.specs[i].is_approximate) continue;
    ranges[i] = {truth[i], truth[i]};
    allowances[i] = allowance_for(plan, seen, i, truth[i], has_whole_numbers, leniency.precision);
    allowances[i].floor += underflow;
    // Rounded up to a power of two, so that most outputs can share their runs.
    const auto rounded = [](double x) { return std::exp2(std::ceil(std::log2(x))); };
    sharing_runs[{rounded(allowances[i].nudge), rounded(allowances[i].noise)}].push_back(i);
  }
  const WideReference reference(seen, drawn);
  for (const auto& [sizes, outputs] : sharing_runs) {
    for (const WideReference::Way& way : ways_for(seen, leniency, sizes.first, sizes.second)) {
      const auto results = try_run(reference, way);
      if (!results) continue;
      for (const std::size_t i : outputs) widen(ranges[i], (*results)[i]);
    }
    for (const std::size_t i : outputs) {
      if (!has_steps(seen.specs[i])) add_margins(ranges[i], truth[i], allowances[i]);
    }
  }
  return ranges;
}

std::vector<Numbers> errors_in_fp32(const Tensors& seen, const std::vector<Bytes>& drawn,
                                    int runs) {
  std::vector<Numbers> errors(drawn.size());
  if (seen.op->reference_types != Types::any || own_roundoff(seen) < 0x1p-24) return errors;
  const WideReference reference(seen, drawn);
  const auto truth = try_run(reference, {DType::fp64});
  for (int run = 0; truth && run < runs; ++run) {
    const auto results =
        try_run(reference, {DType::fp32, run == 0 ? 0 : 0x1p-23, 0, mix(seen.seed, run)});
    for (std::size_t t = 0; results && t < errors.size(); ++t) {
      errors[t].resize((*truth)[t].size());
      for (std::size_t i = 0; i < errors[t].size(); ++i) {
        const double error = std::abs((*results)[t][i] - (*truth)[t][i]);
        errors[t][i] = std::isnan(error) ? INFINITY : std::max(errors[t][i], error);
      }
    }
  }
  return errors;
}

}  // namespace wavefuzz
