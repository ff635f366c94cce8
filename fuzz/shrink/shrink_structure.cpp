// The passes that remove things: calls, list items and options.
#include <algorithm>

#include "fuzz/model/rules.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

/// Tries `edit` on aligned ranges of [0, length()), from halves down to single items. It gives up
/// on a width after a few refusals, so that a long list that is all needed stays cheap.
template <class Length, class Edit>
void try_ranges(Length length, bool removes, Edit edit) {
  constexpr int most_refusals = 8;
  for (std::size_t width = std::bit_ceil(length()); width > 0; width /= 2) {
    int refusals = 0;
    for (std::size_t start = 0; start < length() && refusals < most_refusals;) {
      const bool taken = edit(start, std::min(start + width, length()));
      if (!taken) ++refusals;
      if (!taken || !removes) start += width;
    }
  }
}

/// Lists that run parallel to list `p`, with one or several items for each of its own, lose theirs.
Case without_items(Case c, std::size_t p, std::size_t from, std::size_t to, std::size_t length) {
  for (CaseCall& call : c.calls) {
    if (call.params.values[p].size() != length) continue;
    for (std::size_t q = 0; q < call.params.values.size(); ++q) {
      std::vector<std::int64_t>& list = call.params.values[q];
      const detail::ParameterSpec& spec = c.op().parameters[q];
      if (!spec.is_list || list.size() % length != 0) continue;
      const std::int64_t each = list.size() / length;
      if (std::ssize(list) - each * static_cast<std::int64_t>(to - from) < spec.min_length)
        continue;
      list.erase(list.begin() + each * from, list.begin() + each * to);
    }
  }
  return c;
}

void simplify_option(Search& search, const Slot& slot) {
  for (const std::int64_t option : search.best().op().parameters[slot.parameter].options) {
    const Case candidate = slot.set(search.best(), option);
    if (candidate == search.best() || search.attempt(candidate)) return;
  }
}

}  // namespace

void drop_calls(Search& search) {
  Case until_failure = search.best();
  until_failure.calls.erase(
      until_failure.calls.begin() +
          std::min(search.verdict().failure.call + 1, until_failure.calls.size()),
      until_failure.calls.end());
  search.attempt(until_failure);
  try_ranges([&] { return search.best().calls.size(); }, true,
             [&](std::size_t from, std::size_t to) {
               Case fewer = search.best();
               if (to - from == fewer.calls.size()) return false;
               fewer.calls.erase(fewer.calls.begin() + from, fewer.calls.begin() + to);
               if (to < search.best().calls.size())
                 fewer.seed += to - from;  // Keeps the last data.
               return search.attempt(fewer);
             });
}

void shorten_lists(Search& search) {
  const OperatorSpec& op = search.best().op();
  for (std::size_t p = 0; p < op.parameters.size(); ++p) {
    if (!op.parameters[p].is_list) continue;
    for (std::size_t call = 0; call < search.best().calls.size(); ++call) {
      const auto length = [&] { return search.best().calls[call].params.values[p].size(); };
      try_ranges(length, true, [&](std::size_t from, std::size_t to) {
        return search.attempt(without_items(search.best(), p, from, to, length()));
      });
      Case sorted = search.best();
      std::ranges::sort(sorted.calls[call].params.values[p]);
      search.attempt(sorted);
    }
  }
}

void simplify_options(Search& search) {
  Case plain = search.best();
  plain.recipe = Recipe::ordinary;
  search.attempt(plain);

  const OperatorSpec& op = search.best().op();
  for (std::size_t p = 0; p < op.parameters.size(); ++p) {
    if (is_size(op.parameters[p])) continue;
    for (Slot all{Slot::every_call, p, 0}; all.value_in(search.best()) >= 0; ++all.item) {
      simplify_option(search, all);
      if (all.set(search.best(), all.value_in(search.best())) == search.best()) continue;
      for (std::size_t call = 0; call < search.best().calls.size(); ++call) {
        simplify_option(search, {call, p, all.item});
      }
    }
  }
}

}  // namespace wavefuzz
