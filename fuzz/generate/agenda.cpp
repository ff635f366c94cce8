#include "fuzz/generate/agenda.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/generate/boundary.hpp"
#include "fuzz/model/layout.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

/// The call with its sizes grown until `measure` reaches `boundary`, and its kernel most likely the
/// same: all sizes but the first keep their remainder by 16, on which launchers and compilers
/// choose.
std::optional<Plan> stretched(Params params, const Measure& measure, double boundary) {
  make_contiguous(params);
  const auto short_by = [&](const Params& p) { return boundary / measure.of(declare(p, 0)); };
  std::optional<std::size_t> first;
  for (const std::size_t p : size_parameters(*params.op)) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (spec.is_list || spec.is_configuration || params.values[p][0] < 1) continue;
    const double before = short_by(params);
    if (before <= 1 || std::isinf(before)) break;
    Params more = params;
    std::int64_t& size = more.values[p][0];
    const auto needed = static_cast<std::int64_t>(std::ceil((before - 1) / 16));
    size *= 1 + 16 * std::min(needed, (spec.max / size - 1) / 16);
    const std::optional<Params> valid = repair(more);
    if (!valid || short_by(*valid) >= before) continue;
    params = *valid;
    first = first.value_or(p);
  }
  if (!first || short_by(params) > 1) return std::nullopt;
  std::int64_t& size = params.values[*first][0];
  size =
      std::max(static_cast<std::int64_t>(std::ceil(static_cast<double>(size) * short_by(params))),
               params.op->parameters[*first].min);
  const std::optional<Params> valid = repair(params);
  return valid && short_by(*valid) < 1.01 ? std::optional(Plan(*valid, 0)) : std::nullopt;
}

}  // namespace

std::optional<Plan> cheapest_past(const Params& start, const std::string& tensor, int power,
                                  const Pace& pace, Rng& rng) {
  constexpr int attempts = 8;
  const Measure measure{Measure::elements, tensor};
  // Well past it, so that the offset of more than the last row passes it too.
  const double boundary = std::ldexp(1.02, power);
  const auto cost = [&](const Plan& plan) {
    return std::pair(plan.bytes > pace.device_bytes(), pace.seconds(plan));
  };
  std::optional<Plan> cheapest;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    // The first attempts keep the options, and so the kernel. The others are for want of a result.
    if (attempt == attempts / 2 && cheapest && pace.affords(*cheapest)) break;
    Params params = start;
    for (std::size_t p = 0; attempt >= attempts / 2 && p < params.values.size(); ++p) {
      if (params.op->parameters[p].kind == detail::ParameterSpec::Kind::number)
        redraw(params, p, rng);
    }
    make_contiguous(params);
    const std::optional<Params> valid = repair(params);
    const std::optional<Params> solved =
        valid ? solve_boundary(*valid, 0, measure, boundary, Side::on, rng) : std::nullopt;
    if (!solved) continue;
    Plan plan(*solved, 0);
    if (measure.of(plan.full) > std::ldexp(1, power) && (!cheapest || cost(plan) < cost(*cheapest)))
      cheapest = std::move(plan);
  }
  return cheapest;
}

void Agenda::add(const Case& c, const Plan& plan) {
  constexpr std::size_t most_items = 256;
  std::vector<const detail::TensorSpec*> tensors;
  tensors.reserve(plan.full.specs.size());
  for (const detail::TensorSpec& spec : plan.full.specs) tensors.push_back(&spec);
  std::ranges::sort(tensors, std::greater{}, [](const auto* spec) {
    return std::tuple(spec->shape.size(), elements_of(*spec), spec->name);
  });
  const Case plain{c.seed, Recipe::ordinary, {{c.calls.back().params}}};
  for (auto tensor = tensors.begin(); tensor != tensors.end(); ++tensor) {
    const std::string& name = (*tensor)->name;
    const auto is_alike = [&](const auto* other) {
      return sizes_of(other->shape) == sizes_of((*tensor)->shape) && elements_of(*other) > 1;
    };
    if (std::any_of(tensors.begin(), tensor, is_alike)) continue;
    const bool is_first = std::ranges::count(met_, name) == 0;
    if (is_first) met_.push_back(name);
    for (const int power : {31, 32}) {
      if (is_first) {
        items_.insert(items_.begin() + static_cast<std::ptrdiff_t>(urgent_++),
                      {plain, name, power});
      } else if (tensor == tensors.begin() && items_.size() < most_items) {
        items_.push_back({plain, name, power});
      }
    }
  }
}

std::optional<Case> Agenda::take(const Pace& pace, Rng& rng) {
  while (!items_.empty()) {
    Item item = std::move(items_.front());
    items_.pop_front();
    const bool is_first = urgent_ > 0;
    urgent_ -= is_first;
    Params& params = item.c.calls.front().params;
    std::optional<Plan> plan = cheapest_past(params, item.tensor, item.power, pace, rng);
    std::optional<Plan> alike =
        stretched(params, {Measure::elements, item.tensor}, std::ldexp(1.02, item.power));
    if (alike && pace.affords(*alike, true) &&
        (!plan || pace.seconds(*alike) < 1.5 * pace.seconds(*plan)))
      plan = std::move(alike);
    if (!plan || !(is_first ? pace.affords_once(*plan) : pace.affords(*plan, true))) continue;
    params = plan->full;
    return std::move(item.c);
  }
  return std::nullopt;
}

}  // namespace wavefuzz
