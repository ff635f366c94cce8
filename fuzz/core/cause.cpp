#include "fuzz/core/cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fuzz/core/random.hpp"
#include "fuzz/core/rules.hpp"

namespace wavefuzz {
namespace {

bool has_options(const Params& params, const Json& options) {
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    const auto needed = options.find(spec.name);
    if (needed == options.end()) continue;
    const auto is_needed = [&](std::int64_t v) { return value_to_json(spec, v) == *needed; };
    if (std::ranges::none_of(params.values[p], is_needed)) return false;
  }
  return true;
}

}  // namespace

std::string Cause::key() const {
  const std::string text = dump({kind, tensor, location, options, calls});
  return fmt::format("{:08x}", hash_text(text) >> 32);
}

bool Cause::may_trigger(const Case& c) const {
  for (std::size_t i = calls - 1; i < c.calls.size(); ++i) {
    if (!has_options(c.calls[i].params, options)) continue;
    if (measure.empty()) return true;
    const Tensors tensors = declare(c.calls[i].params, c.seed_of(i));
    for (const Measure& m : measures_of(tensors)) {
      if (m.of(tensors) >= floor && m.name() == measure) return true;
    }
  }
  return false;
}

bool Cause::explains(const Case& c, const Failure& failure) const {
  return failure.kind == kind && failure.tensor == tensor && failure.location == location &&
         may_trigger(c);
}

Cause cause_of(const Shrunk& shrunk) {
  const Failure& failure = shrunk.verdict.failure;
  Cause cause{.kind = failure.kind, .tensor = failure.tensor, .location = failure.location};
  cause.calls = shrunk.minimized.calls.size();
  const Params& params = shrunk.minimized.calls.back().params;
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    for (const std::int64_t v : params.values[p]) {
      if (!is_size(spec) && v != spec.options.front())
        cause.options[spec.name] = value_to_json(spec, v);
    }
  }
  if (!shrunk.crossings.empty()) {
    cause.measure = shrunk.crossings.front().measure.name();
    cause.floor = std::ldexp(1.0, shrunk.crossings.front().power);
  }
  return cause;
}

}  // namespace wavefuzz
