// The pass that leaves a local minimum.
#include <algorithm>

#include "fuzz/core/rules.hpp"
#include "fuzz/core/search.hpp"

namespace wavefuzz {
namespace {

/// Simplifications that the other passes have tried, and that were refused on their own.
std::vector<Case> refused_steps(const Case& c) {
  const std::size_t last = c.calls.size() - 1;
  std::vector<Case> steps{c};
  for (std::size_t p = 0; p < c.op().parameters.size(); ++p) {
    const detail::ParameterSpec& spec = c.op().parameters[p];
    const Slot all{Slot::every_call, p, 0};
    if (!is_size(spec)) {
      steps.front() = all.set(steps.front(), spec.options.front());
      if (c.calls[last].params.values[p].empty()) continue;
      const auto option = std::ranges::find(spec.options, c.calls[last].params.values[p][0]);
      if (option - spec.options.begin() > 1) steps.push_back(all.set(c, spec.options[1]));
    } else if (!spec.is_list) {
      steps.push_back(all.lowered(c, spec.min));
    } else if (const std::int64_t length = std::ssize(c.calls[last].params.values[p]); length > 1) {
      // Its least and greatest items, in either order; then the greatest alone.
      const auto [least, most] = std::ranges::minmax(c.calls[last].params.values[p]);
      for (const std::vector<std::int64_t>& list :
           {std::vector{least, most}, {most, least}, {most}}) {
        if (std::ssize(list) >= spec.min_length)
          steps.emplace_back(c).calls[last].params.values[p] = list;
      }
    }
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
