#include "fuzz/shrink/cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fuzz/base/random.hpp"
#include "fuzz/model/layout.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

/// A kernel that assumes one layout fails under several, and that is one bug.
Json option_needed(const detail::ParameterSpec& spec, std::int64_t value) {
  const bool is_strided =
      spec.is_layout && value != 0 && static_cast<Layout>(value) < Layout::unaligned;
  return is_strided ? "strided" : value_to_json(spec, value);
}

bool may_hold_non_finite(const Case& c) {
  using enum Recipe;
  const auto lists_values = [](const CaseCall& call) { return !call.values.empty(); };
  return std::ranges::count(std::array{infinities, nans, mixed, rows, payloads, masks}, c.recipe) >
             0 ||
         std::ranges::any_of(c.calls, lists_values);
}

bool has_options(const Params& params, const Json& options) {
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    const auto needed = options.find(spec.name);
    if (needed == options.end()) continue;
    const auto is_needed = [&](std::int64_t v) { return option_needed(spec, v) == *needed; };
    if (std::ranges::none_of(params.values[p], is_needed)) return false;
  }
  return true;
}

/// Whether the sizes are in the region where the bug was seen.
bool is_in_region(const Cause& cause, const Params& params) {
  bool any_needed = false, any_reached = false;
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (!is_size(spec) || spec.is_list) continue;
    const std::int64_t value = params.values[p].front();
    const auto ceiling = cause.ceilings.find(spec.name);
    if (ceiling != cause.ceilings.end() && value >= ceiling->second) return false;
    const auto needed = cause.smallest.find(spec.name);
    if (needed == cause.smallest.end() || *needed <= spec.min) continue;
    any_needed = true;
    any_reached = any_reached || *needed <= value;
  }
  // A measure says better than the sizes how large a call must be.
  return !any_needed || any_reached || !cause.measure.empty();
}

/// A checkout may move, and its findings must stay the same.
std::string without_folder(const std::string& location) {
  return location.substr(location.rfind('/') + 1);
}

}  // namespace

std::string Cause::key() const {
  const std::string text = dump({kind, tensor, without_folder(location), options, calls});
  return fmt::format("{:08x}", hash_text(text) >> 32);
}

bool Cause::ends_before(const Cause& other) const {
  return std::ranges::any_of(ceilings, [&](const auto& ceiling) {
    const auto start = other.smallest.find(ceiling.first);
    return start != other.smallest.end() && *start >= ceiling.second;
  });
}

bool Cause::may_trigger(const Case& c) const {
  if (needs_non_finite && !may_hold_non_finite(c)) return false;
  for (std::size_t i = calls - 1; i < c.calls.size(); ++i) {
    const Params& params = c.calls[i].params;
    if (!has_options(params, options) || !is_in_region(*this, params)) continue;
    if (condition.is_telling() && !condition.holds(params)) continue;
    if (measure.empty()) return true;
    const Tensors tensors = declare(params, c.seed_of(i));
    for (const Measure& m : measures_of(tensors)) {
      if (m.of(tensors) >= floor && m.name() == measure) return true;
    }
  }
  return false;
}

bool Cause::explains(const Case& c, const Failure& failure) const {
  // Ignoring a stride gives wrong values, stray accesses or faults, as the layout has it.
  const auto is_about_layout = [](const Clause& clause) {
    return clause.name.ends_with("_layout") &&
           std::ranges::count(clause.options, "contiguous") == 0;
  };
  if (condition.is_telling() && is_about_layout(condition.clauses.front()) &&
      failure.call < c.calls.size() &&
      condition.clauses.front().holds(c.calls[failure.call].params)) {
    return true;
  }
  return failure.kind == kind && failure.tensor == tensor &&
         without_folder(failure.location) == without_folder(location) && may_trigger(c);
}

std::size_t find_cause(const std::vector<Cause>& known, const Case& c, const Failure& failure) {
  const auto explains = [&](const Cause& cause) { return cause.explains(c, failure); };
  return std::ranges::find_if(known, explains) - known.begin();
}

Cause cause_of(const Shrunk& shrunk) {
  const Failure& failure = shrunk.verdict.failure;
  Cause cause{.kind = failure.kind, .tensor = failure.tensor, .location = failure.location};
  cause.calls = shrunk.sized.calls.size();
  const Params& params = shrunk.sized.calls.back().params;
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    for (const std::int64_t v : params.values[p]) {
      if (!is_size(spec) && v != spec.options.front())
        cause.options[spec.name] = option_needed(spec, v);
    }
  }
  cause.smallest = params_json(params);
  if (!shrunk.crossings.empty()) {
    cause.measure = shrunk.crossings.front().measure.name();
    cause.floor = std::ldexp(1.0, shrunk.crossings.front().power);
  }
  return cause;
}

}  // namespace wavefuzz
