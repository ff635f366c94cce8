// The pass that leaves a local minimum.
#include <algorithm>

#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

/// The list cut to its least and greatest items, in either order, and to the greatest alone.
void add_list_steps(const Case& c, std::size_t p, std::vector<Case>& steps) {
  const std::vector<std::int64_t>& items = c.calls.back().params.values[p];
  if (items.size() < 2) return;
  const auto [least, most] = std::ranges::minmax(items);
  for (const std::vector<std::int64_t>& list : {std::vector{least, most}, {most, least}, {most}}) {
    if (std::ssize(list) < c.op().parameters[p].min_length) continue;
    steps.emplace_back(c).calls.back().params.values[p] = list;
  }
}

/// Simplifications that the other passes have tried, and that were refused on their own.
std::vector<Case> refused_steps(const Case& c) {
  const auto& specs = c.op().parameters;
  std::vector<Case> steps{c};
  Case least_sizes = c;
  for (std::size_t p = 0; p < specs.size(); ++p) {
    const Slot all{Slot::every_call, p, 0};
    if (!is_size(specs[p])) {
      steps.front() = all.set(steps.front(), specs[p].options.front());
      for (std::size_t rank = 0; rank < 2 && rank < specs[p].options.size(); ++rank) {
        if (specs[p].options[rank] == all.value_in(c)) break;
        steps.push_back(all.set(c, specs[p].options[rank]));
      }
    } else if (!specs[p].is_list) {
      steps.push_back(all.lowered(c, simplest_size(specs[p])));
      least_sizes = all.lowered(least_sizes, simplest_size(specs[p]));
    }
  }
  for (std::size_t p = 0; p < specs.size(); ++p) {
    if (is_size(specs[p])) add_list_steps(least_sizes, p, steps);
  }
  std::erase(steps, c);
  return steps;
}

}  // namespace

/// One bug can often be set off in several ways: by a longer list or by a wider row. Taking a
/// refused step while raising another size moves from one way to the next.
void swap_triggers(Search& search) {
  const Case start = search.best();
  const std::size_t last = start.calls.size() - 1;
  if (!is_small(start)) return;
  for (const Case& step : refused_steps(start)) {
    const std::vector<Slot> slots = size_slots(step, last);
    for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
      const std::int64_t max = start.op().parameters[slot->parameter].max;
      const std::int64_t value = slot->value_in(step);
      if (search.attempt(slot->set(step, std::min(value + std::max<std::int64_t>(value, 16), max))))
        return;
    }
  }
}

}  // namespace wavefuzz
