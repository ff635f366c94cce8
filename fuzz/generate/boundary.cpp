#include "fuzz/generate/boundary.hpp"

#include <algorithm>

#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

/// One size, or one item of a list of sizes, as a measure's only variable.
struct OneSize {
  const Params& start;
  std::uint64_t seed;
  const Measure& measure;
  std::size_t parameter, item;

  std::optional<Params> with(std::int64_t value) const {
    Params params = start;
    params.values[parameter][item] = value;
    return repair(std::move(params));
  }

  /// Invalid parameters count as too large, which is what a contract's limits make them.
  double at(std::int64_t value) const {
    const std::optional<Params> params = with(value);
    return params ? measure.of(declare(*params, seed)) : 1e300;
  }

  /// The least value in (low, high] that reaches `goal`, given that `low` does not and `high` does.
  std::int64_t first_reaching(double goal, std::int64_t low, std::int64_t high) const {
    while (high - low > 1) {
      const std::int64_t middle = low + (high - low) / 2;
      (at(middle) >= goal ? high : low) = middle;
    }
    return high;
  }

  /// Rules may round a size up, so a step is measured from where the last one landed.
  std::optional<Params> steps_over(std::int64_t value, std::int64_t steps, std::int64_t max) const {
    std::optional<Params> params = with(value);
    for (; params && steps > 0 && item < params->values[parameter].size(); --steps) {
      std::optional<Params> next = with(std::min(params->values[parameter][item] + 1, max));
      if (!next) break;
      params = std::move(next);
    }
    return params;
  }
};

/// Repeats each list for as long as it may be, if that raises the measure. Returns whether any did.
bool lengthen_lists(Params& params, std::uint64_t seed, const Measure& measure) {
  const double before = measure.of(declare(params, seed));
  double best = before;
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const std::vector<std::int64_t>& items = params.values[p];
    const std::int64_t length = std::min<std::int64_t>(params.op->parameters[p].max_length, 4096);
    if (items.empty() || std::ssize(items) >= length) continue;
    Params longer = params;
    for (std::int64_t i = std::ssize(items); i < length; ++i)
      longer.values[p].push_back(items[i % items.size()]);
    std::optional<Params> valid = repair(std::move(longer));
    if (const double size = valid ? measure.of(declare(*valid, seed)) : 0; size > best) {
      best = size;
      params = std::move(*valid);
    }
  }
  return best > before;
}

}  // namespace

std::optional<Params> solve_boundary(Params params, std::uint64_t seed, const Measure& measure,
                                     double boundary, Side side, Rng& rng) {
  std::vector<std::size_t> sizes = size_parameters(*params.op);
  for (std::size_t i = sizes.size(); i > 1; --i) std::swap(sizes[i - 1], sizes[rng.below(i)]);

  // The first round leaves room for the other sizes; the second takes all that a range has; the
  // third has longer lists.
  for (int round = 0; round < 3; ++round) {
    if (round == 2 && !lengthen_lists(params, seed, measure)) break;
    for (const std::size_t p : sizes) {
      if (params.values[p].empty()) continue;
      const detail::ParameterSpec& spec = params.op->parameters[p];
      const OneSize search{params, seed, measure, p,
                           static_cast<std::size_t>(rng.below(params.values[p].size()))};
      const double least = search.at(spec.min), most = search.at(spec.max);
      if (least >= most) continue;
      if (least < boundary && boundary <= most) {
        const std::int64_t value = search.first_reaching(boundary, spec.min, spec.max);
        if (side == Side::under || !search.with(value)) return search.with(value - 1);
        return search.steps_over(value, side == Side::on ? 0 : rng.log_between(1, 8), spec.max);
      }
      const std::int64_t now = params.values[p][search.item];
      const std::int64_t bits = std::bit_width(static_cast<std::uint64_t>(spec.max - now));
      const std::int64_t raised = spec.max - rng.below((spec.max - now) / 2 + 1);
      const std::int64_t value = least >= boundary ? rng.log_between(spec.min, now)
                                 : round == 0 ? std::max(now, raised >> rng.below(bits / 2 + 1))
                                              : raised;
      if (std::optional<Params> moved = search.with(value)) params = std::move(*moved);
    }
  }
  return std::nullopt;
}

}  // namespace wavefuzz
