#include "fuzz/worker/case_maker.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/model/dtype.hpp"
#include "fuzz/protocol/journal.hpp"
#include "fuzz/shrink/search.hpp"

namespace wavefuzz {

std::optional<Case> CaseMaker::parse(std::string_view text,
                                     const std::function<void(const Error&)>& on_invalid) const {
  if (is_blank(text)) return std::nullopt;
  try {
    return case_from_json(parse_json(text), *op_);
  } catch (const Error& error) {
    if (on_invalid) on_invalid(error);
    return std::nullopt;
  }
}

FuzzInput CaseMaker::make(std::string_view parent_text, std::string_view other_text,
                          const Lessons& lessons, Rng rng, std::optional<Growth> growth) const {
  const Generator generator(*op_, *target_, lessons.pace);
  std::optional<Case> parent = parse(parent_text);
  std::optional<Case> other = rng.one_in(4) ? parse(other_text) : std::nullopt;
  // A known bug that costs no process is still visited, in case another hides behind it.
  const bool visits = rng.one_in(4);
  // Mutations of a small corpus are much alike, so at first most cases are drawn afresh.
  constexpr std::int64_t youth = 512;
  bool afresh = rng.below(youth + lessons.earlier_inputs) < youth;
  for (int avoidances = 16, attempts = 64; attempts > 0; --attempts) {
    std::optional<Case> grown =
        growth ? generator.grow(*std::exchange(growth, std::nullopt), rng) : std::nullopt;
    const bool is_grown = grown.has_value();
    const bool is_fresh = std::exchange(afresh, false) || !parent;
    Case c = grown      ? std::move(*grown)
             : is_fresh ? generator.fresh(rng)
             : other    ? generator.cross(*parent, *other, rng)
                        : generator.mutate(*parent, rng);
    if (!visits) steer(c, lessons, rng);
    if (lessons.ill_posed[static_cast<std::size_t>(c.recipe)] && !rng.one_in(6))
      c.recipe = Recipe::ordinary;
    const auto triggered = [&](const Cause& cause) {
      return cause.is_avoidable() && (!visits || is_fatal(cause.kind)) && cause.may_trigger(c);
    };
    if (std::ranges::any_of(*known_, triggered) && avoidances-- > 0) continue;
    const bool is_affordable =
        lessons.may_compile ? compilations_->affords(c) : compilations_->is_ready(c);
    if (!is_affordable && avoidances-- > 0) {
      // Few draws happen to need a kernel that is ready, but many changes to its own call do.
      if (std::optional<Params> ready = compilations_->ready_call(rng)) {
        parent = Case{c.seed, c.recipe, {{std::move(*ready)}}};
        other.reset();
      }
      continue;
    }
    if (target_->needs_integers) c.recipe = Recipe::integers;
    std::string text = dump(to_json(c));
    if (text.size() <= max_generated_bytes)
      return {.text = std::move(text), .c = std::move(c), .is_grown = is_grown};
  }
  return {"\n"};
}

/// A few of the dearest cases would take all the time, so each is kept by a chance that falls with
/// its cost. One with a tensor past 2^31 bytes may cost more, since 32-bit offsets wrap only there.
FuzzInput CaseMaker::make_large(std::string_view parent, std::string_view other,
                                const Lessons& lessons, Rng rng) const {
  FuzzInput input{"\n"};
  for (int draw = 0; draw < 48; ++draw) {
    input = make(parent, other, lessons, Rng(rng.next()));
    if (!input.c || is_small(*input.c)) continue;
    double seconds = 0, cheap_seconds = 0.002;
    for (const CaseCall& call : input.c->calls) {
      const Plan plan(call.params, 0);
      seconds += lessons.pace.seconds(plan);
      for (const detail::TensorSpec& spec : plan.full.specs) {
        if (elements_of(spec) * size_of(spec.dtype) > 0x1p31) cheap_seconds = 0.025;
      }
    }
    if (rng.one_in(std::llround(std::max(1.0, std::pow(seconds / cheap_seconds, 2))))) break;
  }
  return input;
}

/// Moves each call out of what the target refuses, and of what it is known to get wrong.
void CaseMaker::steer(Case& c, const Lessons& lessons, Rng& rng) const {
  for (CaseCall& call : c.calls) {
    Params params = call.params;
    const auto avoid = [&](const Condition& condition) {
      if (condition.is_telling() && condition.holds(params))
        params = condition.escape(params, rng).value_or(params);
    };
    // The way out of one refusal may lead into another.
    for (int pass = 0; pass < 2; ++pass) std::ranges::for_each(lessons.refused, avoid);
    std::ranges::for_each(*known_, avoid, &Cause::condition);
    if (params == call.params) continue;
    const Plan plan(params, c.seed);
    if (lessons.pace.affords(plan) &&
        weight_of(plan.full) <=
            std::max(Pace::small_weight, 2 * weight_of(declare(call.params, c.seed))))
      call.params = std::move(params);
  }
}

}  // namespace wavefuzz
