#include "fuzz/data/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/data/error_budget.hpp"
#include "fuzz/model/ablation.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

/// What the reference writes does not depend on what was there before.
void find_specified(const Tensors& tensors, std::vector<Bytes> again,
                    const std::vector<Bytes>& after, std::vector<Expectation>& expectations) {
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (tensors.specs[i].role == TensorSpec::Role::output) std::ranges::fill(again[i], poisons[1]);
  }
  run_reference(tensors, again);
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!tensors.specs[i].padded) continue;
    std::ranges::transform(again[i], after[i], again[i].begin(), std::equal_to{});
    // That cannot tell whether it wrote a tensor which starts with data, so a check judges it
    // alone.
    if (tensors.specs[i].has_property && is_read(tensors.specs[i])) std::ranges::fill(again[i], 0);
    expectations[i].specified = std::move(again[i]);
  }
}

void leave_out(Expectation& expectation, std::size_t at, int width) {
  Bytes& specified = expectation.specified;
  if (specified.empty()) specified.assign(expectation.bounds[0].size(), 1);
  expectation.ill_posed += specified[at] != 0;
  std::fill_n(specified.begin() + at, width, 0);
}

/// The places of the rows, along the last axis, in which some elements are NaN and some are not.
std::vector<std::size_t> partly_nan_rows(const Shape& shape, const Numbers& truth) {
  const auto is_nan = [](double t) { return std::isnan(t); };
  const auto columns = static_cast<std::size_t>(shape.empty() ? 0 : shape.back().size());
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; columns > 0 && (row + 1) * columns <= truth.size(); ++row) {
    const std::span items(&truth[row * columns], columns);
    if (std::ranges::any_of(items, is_nan) && !std::ranges::all_of(items, is_nan))
      rows.push_back(row);
  }
  return rows;
}

/// Whether the inputs hold an infinity, and no NaN that would explain one in the truth.
bool is_masked(const Tensors& seen, const std::vector<Bytes>& drawn) {
  bool has_infinity = false;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (!is_read(seen.specs[i]) || !is_float(seen.specs[i].dtype)) continue;
    for (const double x : read_numbers(seen.specs[i].dtype, drawn[i])) {
      if (std::isnan(x)) return false;
      has_infinity = has_infinity || std::isinf(x);
    }
  }
  return has_infinity;
}

/// Whether `other` has an item for each row of `shape`, as the statistics of a norm have.
bool shares_rows(const Shape& shape, const Shape& other) {
  return shape.size() > 1 && other.size() + 1 >= shape.size() &&
         std::equal(shape.begin(), shape.end() - 1, other.begin(),
                    [](const Extent& a, const Extent& b) { return a.size() == b.size(); });
}

/// A row that infinite inputs turn partly into NaN shows that they are no mask there. Its other
/// elements are then finite only by such luck as 1 / inf. A row that is masked whole is NaN whole.
void leave_out_false_masks(const Tensors& seen, const std::vector<Bytes>& drawn,
                           const std::vector<Numbers>& truth, std::vector<Range>& ranges) {
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Shape& shape = seen.specs[i].shape;
    const std::vector<std::size_t> rows = partly_nan_rows(shape, truth[i]);
    // A vector has a value for each row, unless it is as long as one.
    const auto has_such_rows = [&](const TensorSpec& other) {
      return other.shape.size() > 1 && other.shape.back().size() == shape.back().size();
    };
    if (rows.empty() || std::ranges::none_of(seen.specs, has_such_rows)) continue;
    if (!is_masked(seen, drawn)) return;
    const std::size_t count = truth[i].size() / shape.back().size();
    for (std::size_t j = 0; j < ranges.size(); ++j) {
      const TensorSpec& other = seen.specs[j];
      if (!is_float(other.dtype) || (j != i && !shares_rows(shape, other.shape))) continue;
      const std::size_t each = ranges[j].low.size() / count;
      for (const std::size_t row : rows) std::fill_n(ranges[j].low.data() + row * each, each, NAN);
    }
  }
}

/// A result that is computed within the range, and then rounded, lands within the rounded range.
void bound_by_range(DType dtype, const Range& range, Expectation& expectation) {
  const int width = size_of(dtype);
  expectation.bounds = {write_numbers(dtype, range.low), write_numbers(dtype, range.high)};
  if (!is_float(dtype)) return;
  const Format& f = format_of(dtype);
  // A result this near the end of fp32 leaves no room for the terms that add up to it.
  const double most = dtype == DType::fp64 ? INFINITY : 0x1p124;
  for (std::size_t at = 0; at < expectation.bounds[0].size(); at += width) {
    const auto is_lost = [&](const Bytes& bound) {
      const std::uint64_t bits = load_bits(&bound[at], width);
      return f.is_nan(bits) || f.magnitude(bits) > f.largest() || std::abs(f.value(bits)) > most;
    };
    if (std::ranges::any_of(expectation.bounds, is_lost)) leave_out(expectation, at, width);
  }
}

/// The furthest value on one side of `expected` that is at most `distance` from it.
std::uint64_t furthest(DType dtype, std::uint64_t expected, double distance, int side) {
  const Format& f = format_of(dtype);
  if (f.kind == Format::integer) {
    // Flipping the sign bit puts signed numbers in the order of unsigned ones.
    const std::uint64_t zero = f.is_signed ? f.sign() : 0, place = expected ^ zero;
    const auto steps = static_cast<std::uint64_t>(std::min(distance, 0x1p63));
    return (side < 0 ? place - std::min(steps, place)
                     : place + std::min(steps, 2 * f.sign() - 1 - place)) ^
           zero;
  }
  const double middle = f.value(expected), largest = f.value(f.largest());
  const std::uint64_t bits =
      to_bits(dtype, std::clamp(middle + side * distance, -largest, largest));
  if (std::abs(f.value(bits) - middle) <= distance) return bits;
  const std::int64_t rank = f.rank(bits) - side;
  return rank < 0 ? f.sign() | static_cast<std::uint64_t>(-rank) : rank;
}

void bound_by_tolerance(DType dtype, const Bytes& expected, double absolute, double relative,
                        const Numbers& fp32_errors, Expectation& expectation) {
  const int width = size_of(dtype);
  expectation.bounds = {expected, expected};
  for (std::size_t at = 0; at < expected.size() && dtype != DType::fp4; at += width) {
    const std::uint64_t bits = load_bits(&expected[at], width);
    const double value = to_number(dtype, bits), distance = absolute + relative * std::abs(value);
    if (!std::isfinite(value) || (!fp32_errors.empty() && fp32_errors[at / width] > distance)) {
      leave_out(expectation, at, width);
      continue;
    }
    for (const int side : {-1, 1}) {
      const std::uint64_t bound = furthest(dtype, bits, distance, side);
      std::memcpy(&expectation.bounds[side > 0][at], &bound, width);
    }
  }
}

}  // namespace

std::vector<Expectation> expect(const Plan& plan, const Tensors& seen, Recipe recipe,
                                const Leniency& leniency, std::vector<Bytes>& memory) {
  const auto any = [&](auto has) { return std::ranges::any_of(seen.specs, has); };
  const bool is_padded = any(&TensorSpec::padded), has_tolerance = any(&TensorSpec::has_tolerance);
  const bool is_approximate = plan.is_approximate();
  const std::vector<Bytes> drawn =
      is_padded || has_tolerance || is_approximate ? memory : std::vector<Bytes>{};
  const std::vector<Numbers> truth = run_reference(seen, memory);

  std::vector<Expectation> expectations(memory.size());
  if (is_padded) find_specified(seen, drawn, memory, expectations);
  std::vector<Range> ranges;
  if (is_approximate)
    ranges = error_budgets(plan, seen, drawn, truth, recipe == Recipe::integers, leniency);
  leave_out_false_masks(seen, drawn, truth, ranges);
  std::vector<Numbers> fp32_errors(memory.size());
  if (has_tolerance && leniency.runs > Leniency::few_runs)
    fp32_errors = errors_in_fp32(seen, drawn, leniency.runs / 2);

  for (std::size_t i = 0; i < memory.size(); ++i) {
    const TensorSpec& spec = seen.specs[i];
    if (!is_written(spec) || spec.formula) continue;
    if (ablation() == Ablation::oracles) {
      bound_by_tolerance(spec.dtype, memory[i], 1e-2, 1e-2, {}, expectations[i]);
    } else if (spec.is_approximate) {
      bound_by_range(spec.dtype, ranges[i], expectations[i]);
    } else if (spec.has_tolerance()) {
      bound_by_tolerance(spec.dtype, memory[i], spec.absolute_error, spec.relative_error,
                         fp32_errors[i], expectations[i]);
    }
  }
  return expectations;
}

}  // namespace wavefuzz
