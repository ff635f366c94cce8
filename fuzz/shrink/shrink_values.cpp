// The passes that simplify the data of inputs.
#include <algorithm>

#include "fuzz/data/values.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;
using Rest = Listing::Rest;

/// One input of one call of the best case so far.
class Input {
 public:
  Input(Search& search, std::size_t call, const Plan& plan, const TensorSpec& spec)
      : search_(&search), call_(call), plan_(&plan), spec_(&spec) {}

  bool attempt(const Listing& listing) const {
    if (!is_valid(listing, *spec_, *plan_)) return false;
    Case c = search_->best();
    c.calls[call_].values[spec_->name] = listing;
    return c == search_->best() || search_->attempt(c);
  }

  bool flatten() const {
    return std::ranges::any_of(std::array{Rest::zeros, Rest::ones, Rest::arange},
                               [&](Rest rest) { return attempt({rest}); });
  }

  /// Narrows the values that matter from both ends, and then spells them out.
  void isolate() const {
    constexpr std::int64_t most_spelled = 64;
    Listing listing = present();
    if (listing.runs.empty()) return;
    listing.rest = admits(*spec_, 0) ? listing.rest : Rest::ones;
    std::int64_t begin = listing.runs.front().first,
                 end = listing.runs.back().first + listing.runs.back().count;
    const auto narrow = [&](std::int64_t from, std::int64_t to) {
      if (from >= to || !attempt(window(listing, from, to))) return false;
      begin = from;
      end = to;
      return true;
    };
    for (std::int64_t step = (end - begin + 1) / 2; step > 0;
         step = step == 1 ? 0 : (step + 1) / 2) {
      narrow(begin, end - step);
      narrow(begin + step, end);
    }
    listing = spelled(window(listing, begin, end));
    if (listing.runs.empty()) return;
    if (attempt({listing.rest, {{begin, end - begin, listing.runs.front().bits}}})) return;
    if (end - begin > most_spelled || !attempt(listing)) return;
    for (std::size_t i = listing.runs.size(); i-- > 0;) {
      Listing fewer = listing;
      fewer.runs.erase(fewer.runs.begin() + static_cast<std::ptrdiff_t>(i));
      if (attempt(fewer)) listing = std::move(fewer);
    }
  }

  /// To the first element, or else to the first row.
  bool move_to_front() const {
    const Listing listing = present();
    if (listing.runs.empty() || !listing.runs.front().bits) return false;
    const std::int64_t first = listing.runs.front().first;
    const std::int64_t row = spec_->shape.empty() ? 1 : spec_->shape.back().size();
    return std::ranges::any_of(std::array{first, first / row * row}, [&](std::int64_t shift) {
      Listing moved = listing;
      for (Listing::Run& run : moved.runs) run.first -= shift;
      return shift > 0 && attempt(moved);
    });
  }

 private:
  Listing present() const {
    const auto& values = search_->best().calls[call_].values;
    if (const auto found = values.find(spec_->name); found != values.end()) return found->second;
    return {Rest::zeros, {{0, static_cast<std::int64_t>(elements_of(*spec_))}}};
  }

  static Listing window(const Listing& listing, std::int64_t begin, std::int64_t end) {
    Listing inside{listing.rest};
    for (const auto& [first, count, bits] : listing.runs) {
      const std::int64_t from = std::max(first, begin);
      inside.append({from, std::min(first + count, end) - from, bits});
    }
    return inside;
  }

  Listing spelled(const Listing& listing) const {
    const int width = size_of(spec_->dtype);
    std::vector<unsigned char> memory(static_cast<std::size_t>(elements_of(*spec_)) * width);
    draw_tensor(*spec_, search_->best().seed_of(call_), search_->best().recipe, memory);
    Listing result{listing.rest};
    for (const auto& [first, count, bits] : listing.runs) {
      for (std::int64_t i = first; i < first + count; ++i)
        result.append({i, 1, bits.value_or(load_bits(&memory[i * width], width))});
    }
    return result;
  }

  Search* search_;
  std::size_t call_;
  const Plan* plan_;
  const TensorSpec* spec_;
};

template <class Visit>
void for_each_input(Search& search, Visit visit) {
  for (std::size_t call = 0; call < search.best().calls.size(); ++call) {
    const Plan plan(search.best().calls[call].params, search.best().seed_of(call));
    for (const TensorSpec& spec : plan.full.specs) {
      if (may_list(spec) && elements_of(spec) > 0) visit(Input(search, call, plan, spec), plan);
    }
  }
}

/// Whether a size could not be lowered only because that draws other values.
bool is_stuck_by_chance(Search& search) {
  constexpr int seeds = 3;
  const Case best = search.best();
  if (search.verdict().failure.kind != FailureKind::mismatch) return false;
  for (const Slot& slot : size_slots(best, best.calls.size() - 1)) {
    std::optional<Case> lower = step_down(best, slot);
    if (!lower || !search.verdict_on(*lower).passed()) continue;
    for (int i = 0; i < seeds; ++i) {
      lower->seed += max_calls;
      if (search.fails_alike(*lower)) return true;
    }
  }
  return false;
}

/// A failure that other ordinary data shows as well does not depend on its values, unless it is
/// just that this many values seldom lack the one that matters.
bool depends_on_values(Search& search) {
  Case other = search.best();
  if (other.recipe > Recipe::integers ||
      std::ranges::any_of(other.calls, [](const CaseCall& c) { return !c.values.empty(); }))
    return true;
  other.recipe = Recipe::integers;
  other.seed += max_calls;
  return !search.fails_alike(other) || is_stuck_by_chance(search);
}

}  // namespace

bool isolate_values(Search& search) {
  constexpr double most_elements = 1 << 20;
  if (!is_small(search.best()) || !depends_on_values(search)) return false;
  const Case before = search.best();
  for_each_input(search, [](const Input& input, const Plan& plan) {
    if (input.flatten() || plan.folded_tensors || plan.elements > most_elements) return;
    input.isolate();
    input.move_to_front();
  });
  return search.best() != before;
}

void flatten_values(Search& search) {
  constexpr double few_elements = 4096;
  // Each fault costs a process, and needs no values at all to be reproduced.
  if (is_fatal(search.verdict().failure.kind)) return;
  for_each_input(search, [](const Input& input, const Plan& plan) {
    if (!input.flatten() && plan.elements <= few_elements) input.isolate();
  });
}

}  // namespace wavefuzz
