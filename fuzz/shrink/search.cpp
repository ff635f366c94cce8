#include "fuzz/shrink/search.hpp"

#include <algorithm>

#include "fuzz/generate/pace.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

std::vector<std::int64_t> complexity(const Case& c) {
  std::vector<std::int64_t> lengths{std::ssize(c.calls)}, options, sizes{0};
  std::int64_t unlisted = 0, marked = 0, drawn = 0, rests = 0, places = 0, digits = 0;
  for (const CaseCall& call : c.calls) {
    for (std::size_t p = 0; p < call.params.values.size(); ++p) {
      const detail::ParameterSpec& spec = c.op().parameters[p];
      lengths.push_back(std::ssize(call.params.values[p]));
      for (const std::int64_t v : call.params.values[p]) {
        if (is_size(spec)) {
          sizes.front() += v != simplest_size(spec);
          sizes.push_back(std::abs(v));
        } else {
          options.push_back(std::ranges::find(spec.options, v) - spec.options.begin());
        }
      }
    }
    unlisted -= std::ssize(call.values);
    for (const auto& [name, listing] : call.values) {
      rests += static_cast<std::int64_t>(listing.rest);
      for (const auto& [first, count, bits] : listing.runs) {
        marked += count;
        drawn += bits ? 0 : count;
        places += first;
        digits += std::popcount(bits.value_or(0));
      }
    }
  }
  lengths.insert(lengths.end(), options.begin(), options.end());
  lengths.insert(lengths.end(), sizes.begin(), sizes.end());
  lengths.insert(lengths.end(), {static_cast<std::int64_t>(c.recipe), c.seed != 1, unlisted, marked,
                                 drawn, rests, places, digits});
  return lengths;
}

template <class AnyCase, class Visit>
void visit(AnyCase& c, const Slot& slot, Visit visit_value) {
  for (std::size_t i = 0; i < c.calls.size(); ++i) {
    auto& values = c.calls[i].params.values[slot.parameter];
    if ((slot.call == Slot::every_call || slot.call == i) && slot.item < values.size()) {
      visit_value(values[slot.item]);
    }
  }
}

/// Whether an error budget for `candidate` would take far longer than one for `start` did. It takes
/// many runs of the reference, and trading one size for another can leave less that folds.
bool is_far_dearer(const Case& candidate, const Case& start) {
  constexpr double always_cheap = 1 << 22;
  const Plan plan(candidate.calls.back().params, 0);
  return plan.is_approximate() && plan.folded_elements > always_cheap &&
         plan.folded_elements > 2 * Plan(start.calls.back().params, 0).folded_elements;
}

}  // namespace

bool simpler(const Case& a, const Case& b) { return complexity(a) < complexity(b); }

bool is_small(const Case& c) {
  return weight_of(declare(c.calls.back().params, c.seed_of(c.calls.size() - 1))) <=
         Pace::small_weight;
}

std::optional<Case> repaired(Case c) {
  for (std::size_t i = 0; i < c.calls.size(); ++i) {
    CaseCall& call = c.calls[i];
    std::optional<Params> valid = repair(std::move(call.params));
    if (!valid) return std::nullopt;
    call.params = std::move(*valid);
    if (call.values.empty()) continue;

    // Listed values follow their tensor as it shrinks.
    const Plan plan(call.params, c.seed_of(i));
    decltype(call.values) kept;
    for (const detail::TensorSpec& spec : plan.full.specs) {
      const auto listed = call.values.find(spec.name);
      if (listed == call.values.end()) continue;
      Listing listing = fitted(listed->second, spec);
      if (is_valid(listing, spec, plan)) kept[spec.name] = std::move(listing);
    }
    call.values = std::move(kept);
  }
  return c;
}

std::int64_t Slot::value_in(const Case& c) const {
  std::int64_t largest = -1;
  visit(c, *this, [&](std::int64_t v) { largest = std::max(largest, v); });
  return largest;
}

Case Slot::set(Case c, std::int64_t value) const {
  visit(c, *this, [&](std::int64_t& v) { v = value; });
  return c;
}

Case Slot::lowered(Case c, std::int64_t value) const {
  visit(c, *this, [&](std::int64_t& v) { v = std::min(v, value); });
  return c;
}

std::vector<Slot> size_slots(const Case& c, std::size_t call) {
  constexpr int most_items = 16;
  std::vector<Slot> slots;
  for (const std::size_t p : size_parameters(c.op())) {
    int taken = 0;
    for (Slot slot{call, p, 0}; slot.value_in(c) >= 0 && taken < most_items; ++slot.item) {
      if (slot.item > 0 && slot.value_in(c) == simplest_size(c.op().parameters[p])) continue;
      slots.push_back(slot);
      ++taken;
    }
  }
  return slots;
}

std::optional<Case> step_down(const Case& c, const Slot& slot) {
  const std::int64_t value = slot.value_in(c),
                     min = simplest_size(c.op().parameters[slot.parameter]);
  for (std::int64_t step = 1; value - step / 2 > min; step *= 2) {
    std::optional<Case> lower = repaired(slot.lowered(c, std::max(value - step, min)));
    if (lower && slot.value_in(*lower) < value) return lower;
  }
  return std::nullopt;
}

const Verdict& Search::verdict_on(const Case& c) {
  static const Verdict untried;
  std::string key = dump(to_json(c));
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  if (evaluations() >= most_evaluations_ || is_far_dearer(c, start_)) return untried;
  return known_.emplace(std::move(key), (*evaluate_)(c)).first->second;
}

void Search::hand_over(const Evaluate& evaluate) {
  evaluate_ = &evaluate;
  std::erase_if(known_, [](const auto& entry) {
    return entry.second.status == Status::skipped && entry.second.reason.empty();
  });
}

bool Search::fails_alike(const Case& c) {
  const Verdict& verdict = verdict_on(c);
  return verdict.failed() && verdict.failure.kind == verdict_.failure.kind;
}

bool Search::attempt(Case candidate, bool must_be_simpler) {
  std::optional<Case> valid = repaired(std::move(candidate));
  if (!valid || (must_be_simpler && !simpler(*valid, best_)) || !fails_alike(*valid)) return false;
  verdict_ = verdict_on(*valid);
  best_ = std::move(*valid);
  return true;
}

}  // namespace wavefuzz
