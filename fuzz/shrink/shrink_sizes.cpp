// The passes that lower sizes.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

/// Treats failure as monotone in (low, current]. `low` is known or assumed to pass.
void bisect(Search& search, const Slot& slot, std::int64_t low) {
  for (std::int64_t high = slot.value_in(search.best()); high - low > 1;) {
    // Far apart, the exponent is searched first. Powers of two are also where bugs tend to begin.
    const int power =
        (std::bit_width<std::uint64_t>(low) + std::bit_width<std::uint64_t>(high)) / 2;
    const std::int64_t round = std::int64_t{1} << (power - 1);
    std::int64_t middle = low + (high - low) / 2;
    if (std::has_single_bit<std::uint64_t>(low) && high <= 2 * low) middle = low + 1;
    if (low < round && round < high) middle = round;
    const std::optional<Case> candidate = repaired(slot.lowered(search.best(), middle));
    const bool rounds_back_up =
        candidate && slot.value_in(*candidate) >= slot.value_in(search.best());
    (rounds_back_up || (candidate && search.attempt(*candidate)) ? high : low) = middle;
  }
}

/// A huge case most often fails because a tensor passes a power of two. The least size at which
/// one does is found without running anything, and then needs a single try.
void jump_to_boundary(Search& search, const Slot& slot) {
  const Case start = search.best();
  const auto largest = [&](Measure::Kind kind, std::int64_t value) {
    const std::optional<Case> valid = repaired(slot.lowered(start, value));
    if (!valid) return 0.0;
    const Tensors tensors = declare(valid->calls.back().params, 0);
    return Measure{kind, std::ranges::max_element(tensors.specs, {}, elements_of)->name}.of(
        tensors);
  };
  for (const double boundary : {0x1p31, 0x1p32}) {
    for (const Measure::Kind kind : {Measure::elements, Measure::row_offset}) {
      std::int64_t low = simplest_size(start.op().parameters[slot.parameter]),
                   high = slot.value_in(start);
      const double goal = boundary + (kind == Measure::elements);
      if (largest(kind, high) < goal) continue;
      while (high - low > 1) {
        const std::int64_t middle = low + (high - low) / 2;
        (largest(kind, middle) >= goal ? high : low) = middle;
      }
      if (search.attempt(slot.lowered(start, high))) return;
    }
  }
}

void lower_size(Search& search, const Slot& slot) {
  const std::int64_t min = simplest_size(search.best().op().parameters[slot.parameter]);
  const auto try_value = [&](std::int64_t v) {
    return search.attempt(slot.lowered(search.best(), v));
  };
  for (std::int64_t v = min; v < min + 2; ++v) {
    if (v >= slot.value_in(search.best()) || try_value(v)) return;
  }
  if (!is_small(search.best())) jump_to_boundary(search, slot);
  // A few refusals show that a size is settled, where a bisection would spend twenty. Some bugs
  // need a multiple of a tile and others a tail, so both even and odd values are tried.
  const std::int64_t span = slot.value_in(search.best()) - min;
  const std::optional<Case> below = step_down(search.best(), slot);
  if (try_value((2 * min + span) / 2) || try_value((min + span * 3 / 4) | 1) ||
      try_value((min + span * 15 / 16) | 1) || (below && search.attempt(*below))) {
    bisect(search, slot, min + 1);
  }
}

void lower_whole_lists(Search& search) {
  const OperatorSpec& op = search.best().op();
  for (const std::size_t p : size_parameters(op)) {
    if (!op.parameters[p].is_list) continue;
    for (const std::int64_t divisor : {std::int64_t{1} << 62, std::int64_t{16}, std::int64_t{2}}) {
      Case scaled = search.best();
      do {
        for (CaseCall& call : scaled.calls) {
          for (auto& v : call.params.values[p])
            v = std::clamp(v / divisor, op.parameters[p].min, op.parameters[p].max);
        }
      } while (scaled.calls.back().params.values[p].size() > 4 && search.attempt(scaled));
    }
  }
}

double measured(const Measure& measure, const Case& c) {
  const std::optional<Case> valid = repaired(c);
  return valid ? measure.of(declare(valid->calls.back().params, valid->seed_of(c.calls.size() - 1)))
               : 0;
}

/// How far a size may usefully go, by the operator's example if it has one. Far above that a
/// kernel may take minutes to compile, most of all if it unrolls a loop over a few items.
std::optional<std::int64_t> usual_limit(const OperatorSpec& op, const Slot& slot) {
  constexpr std::int64_t few = 4, times = 32;
  const std::vector<Case> examples = examples_of(op);
  if (examples.empty()) return std::nullopt;
  const std::int64_t own = Slot{Slot::every_call, slot.parameter, slot.item}.value_in(examples[0]);
  return own <= few ? few : std::min(own, op.parameters[slot.parameter].max / times) * times;
}

/// An error budget takes several runs of the reference, which is slow on rows that do not fold.
std::int64_t most_worth_trying(const Case& c, const Slot& slot) {
  constexpr std::int64_t long_row = 4096;
  const detail::ParameterSpec& spec = c.op().parameters[slot.parameter];
  const Plan plan(c.calls.back().params, 0);
  const auto is_it = [&](const auto& fold) { return fold.first == spec.name; };
  const bool is_slow =
      plan.is_approximate() && plan.folded_tensors && std::ranges::none_of(plan.full.folds, is_it);
  const std::int64_t most =
      std::min(is_slow ? long_row : spec.max, usual_limit(c.op(), slot).value_or(spec.max));
  return std::min(spec.max, std::max(slot.value_in(c), most));
}

/// Lowers one size as far as raising the other can make up for.
void trade(Search& search, const Measure& product, const Slot& from, const Slot& to) {
  const Case start = search.best();
  const std::int64_t giver = from.value_in(start), taker = to.value_in(start);
  if (giver <= 1 || taker < 1) return;
  const double both = static_cast<double>(giver) * static_cast<double>(taker);
  const double before = measured(product, start);
  const std::int64_t most = most_worth_trying(start, to);
  const auto least =
      std::max<std::int64_t>({static_cast<std::int64_t>(both / static_cast<double>(most)),
                              start.op().parameters[from.parameter].min, 1});
  // What matters may be the offset of the last row, which the giver needs one or two more to reach.
  for (std::int64_t kept = least; kept < std::min(least + 3, giver); ++kept) {
    const Case less = from.lowered(start, kept);
    const double needed = std::ceil(both / static_cast<double>(least));
    const Case traded = to.set(less, static_cast<std::int64_t>(std::min<double>(needed, most)));
    if (measured(product, less) >= before || measured(product, traded) < 0.99 * before) continue;
    if (search.attempt(traded) || needed < static_cast<double>(most)) return;
  }
}

}  // namespace

/// A failure that needs a product to be large has a whole curve of local minima. Moving factors
/// from one size to another, with the largest tensor kept as large, leads to the same end of it.
void trade_sizes(Search& search) {
  constexpr double worth_trading = 1 << 15;
  const std::size_t last = search.best().calls.size() - 1;
  const Tensors tensors = declare(search.best().calls[last].params, search.best().seed_of(last));
  const auto largest = std::ranges::max_element(tensors.specs, {}, elements_of);
  if (largest == tensors.specs.end() || elements_of(*largest) < worth_trading) return;
  const Measure product{Measure::elements, largest->name};

  const std::vector<Slot> slots = size_slots(search.best(), last);
  for (auto from = slots.rbegin(); from != slots.rend(); ++from) {
    for (auto to = slots.rbegin(); to != slots.rend(); ++to) {
      if (from != to) trade(search, product, *from, *to);
    }
  }
}

/// A huge case often needs only its product. Every later step is quicker, and the result more
/// familiar, if the first size takes over what the others have beyond their usual limits.
void return_to_usual_sizes(Search& search) {
  const std::vector<Slot> slots = size_slots(search.best(), Slot::every_call);
  if (slots.empty() || is_small(search.best())) return;
  const Slot& first = slots.front();
  const auto most = static_cast<double>(search.best().op().parameters[first.parameter].max);
  Case c = search.best();
  for (const Slot& slot : slots | std::views::drop(1)) {
    const std::int64_t value = slot.value_in(c), limit = usual_limit(c.op(), slot).value_or(value);
    if (value <= limit || limit < 1) continue;
    const double needed = std::ceil(static_cast<double>(first.value_in(c)) *
                                    static_cast<double>(value) / static_cast<double>(limit));
    if (needed <= most) c = first.set(slot.lowered(c, limit), static_cast<std::int64_t>(needed));
  }
  if (c != search.best()) search.attempt(c, false);
}

/// Each step may have to compile a kernel, and many bugs need no size at all.
void drop_all_sizes(Search& search) {
  const std::vector<Slot> slots = size_slots(search.best(), Slot::every_call);
  for (const std::int64_t above : {0, 1, 2}) {
    Case c = search.best();
    for (const Slot& slot : slots) {
      const detail::ParameterSpec& spec = c.op().parameters[slot.parameter];
      if (!spec.is_list && !spec.is_configuration)
        c = slot.lowered(std::move(c), simplest_size(spec) + above);
    }
    if (slots.size() < 3 || search.attempt(c)) return;
  }
}

/// Sizes that play no part go first, since they make every later evaluation slow.
void drop_sizes(Search& search) {
  const std::vector<Slot> slots = size_slots(search.best(), Slot::every_call);
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
    const detail::ParameterSpec& spec = search.best().op().parameters[slot->parameter];
    if (spec.is_list || spec.is_configuration) continue;
    // A rule, or the bug itself, may need a little more than the minimum.
    for (const std::int64_t value : {simplest_size(spec), 4 * simplest_size(spec)}) {
      if (4 * value >= slot->value_in(search.best()) ||
          search.attempt(slot->lowered(search.best(), value)))
        break;
    }
  }
}

void raise_negative_sizes(Search& search) {
  const OperatorSpec& op = search.best().op();
  for (std::size_t call = 0; call < search.best().calls.size(); ++call) {
    for (const std::size_t p : size_parameters(op)) {
      const auto items = [&] { return search.best().calls[call].params.values[p]; };
      for (std::size_t item = 0; op.parameters[p].min < 0 && item < items().size(); ++item) {
        const auto try_value = [&](std::int64_t v) {
          return search.attempt(Slot{call, p, item}.set(search.best(), v));
        };
        std::int64_t failing = items()[item], passing = simplest_size(op.parameters[p]);
        if (failing >= passing || try_value(passing)) continue;
        while (passing - failing > 1) {
          const std::int64_t middle = failing + (passing - failing) / 2;
          (try_value(middle) ? failing : passing) = middle;
        }
      }
    }
  }
}

/// A huge case is only of use on a device that has the memory for it, and round sizes are easier
/// to read. So this may take a later option, or a size that is up to 2% larger.
void lighten(Search& search) {
  constexpr double huge_bytes = 0x1p30;
  const auto bytes = [](const Case& c) {
    const std::optional<Case> valid = repaired(c);
    return valid ? Plan(valid->calls.back().params, 0).bytes : INFINITY;
  };
  if (bytes(search.best()) < huge_bytes) return;
  const OperatorSpec& op = search.best().op();
  for (std::size_t p = 0; p < op.parameters.size(); ++p) {
    if (op.parameters[p].is_list || op.parameters[p].is_layout) continue;
    for (const std::int64_t option : op.parameters[p].options) {
      const Case other = Slot{Slot::every_call, p, 0}.set(search.best(), option);
      if (bytes(other) < 0.8 * bytes(search.best())) search.attempt(other, false);
    }
  }
  for (const Slot& slot : size_slots(search.best(), Slot::every_call)) {
    const auto value = static_cast<std::uint64_t>(slot.value_in(search.best()));
    const auto round = static_cast<std::int64_t>(std::bit_ceil(value));
    if (!std::has_single_bit(value) && round <= op.parameters[slot.parameter].max &&
        static_cast<double>(round) <= 1.02 * static_cast<double>(value))
      search.attempt(slot.set(search.best(), round), false);
  }
}

void lower_sizes(Search& search) {
  lower_whole_lists(search);
  const std::size_t calls = search.best().calls.size();
  for (const Slot& slot : size_slots(search.best(), Slot::every_call)) lower_size(search, slot);
  for (std::size_t call = 0; calls > 1 && call < calls; ++call) {
    for (const Slot& slot : size_slots(search.best(), call)) lower_size(search, slot);
  }
}

}  // namespace wavefuzz
