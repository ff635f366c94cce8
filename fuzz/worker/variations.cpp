#include "fuzz/worker/variations.hpp"

#include <algorithm>

namespace wavefuzz {
namespace {

/// Unchanged, if the operator has no such option.
Case in_type(Case c, std::string_view type) {
  for (std::size_t p = 0; p < c.op().parameters.size(); ++p) {
    const std::vector<std::string>& words = c.op().parameters[p].words;
    const auto word = std::ranges::find(words, type);
    if (word == words.end()) continue;
    c = repaired(Slot{Slot::every_call, p, 0}.set(c, word - words.begin())).value_or(c);
  }
  return c;
}

/// `c` with the largest value at `slot`, from `most` down to over `least`, that leaves it small.
std::optional<Case> lengthened(const Case& c, const Slot& slot, std::int64_t least,
                               std::int64_t most) {
  if (c.op().parameters[slot.parameter].is_list) return std::nullopt;
  for (std::int64_t size = most; size > least; size /= 2) {
    std::optional<Case> valid = repaired(slot.set(c, size));
    if (valid && is_small(*valid)) return valid;
  }
  return std::nullopt;
}

/// `c` with every size lowered to `most`, if it may be.
Case narrowed(Case c, std::int64_t most) {
  for (const Slot& slot : size_slots(c, 0)) {
    const std::int64_t size = std::max(c.op().parameters[slot.parameter].min, most);
    c = slot.lowered(std::move(c), size);
  }
  return c;
}

}  // namespace

std::vector<Case> with_hostile_data(const Case& c) {
  using enum Recipe;
  std::vector<Case> cases;
  // A mask has the most shapes, and the seed picks one.
  for (const Recipe recipe :
       {offset, depths, masks, spikes, scales, masks, holes, masks, halves, masks})
    cases.push_back({c.seed + cases.size() + 1, recipe, {{c.calls.back().params}}});
  return cases;
}

std::vector<std::pair<Slot, Case>> with_longest_sizes(const Case& c) {
  const Case last{c.seed, Recipe::ordinary, {{c.calls.back().params}}};
  std::vector<std::pair<Slot, Case>> cases;
  for (const Slot& slot : size_slots(last, 0)) {
    if (auto longest = lengthened(narrowed(last, 2), slot, slot.value_in(last),
                                  c.op().parameters[slot.parameter].max))
      cases.emplace_back(slot, std::move(*longest));
  }
  return cases;
}

std::vector<Case> around_example(const Case& example) {
  constexpr std::int64_t most_rows = 4096, width = 16;
  if (!is_small(example)) return {};
  std::vector<Case> cases = with_hostile_data(in_type(example, "fp32"));
  const std::vector<Slot> slots = size_slots(example, 0);
  if (slots.empty()) return cases;
  const Slot& rows = slots.front();
  const std::int64_t most = std::min(most_rows, example.op().parameters[rows.parameter].max);
  if (auto tall = lengthened(narrowed(in_type(example, "bf16"), width), rows,
                             rows.value_in(example), most)) {
    tall->recipe = Recipe::integers;
    cases.insert(cases.begin() + 2, *tall);
    tall->recipe = Recipe::offset;
    cases.push_back(std::move(*tall));
  }
  return cases;
}

}  // namespace wavefuzz
