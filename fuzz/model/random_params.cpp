#include "fuzz/model/random_params.hpp"

#include <algorithm>

#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

using detail::ParameterSpec;
using List = std::vector<std::int64_t>;

std::int64_t draw_tile(const Params& params, Rng& rng) {
  const std::size_t p = rng.below(params.values.size());
  const bool is_number = params.op->parameters[p].kind == ParameterSpec::Kind::number;
  if (is_number && !params.values[p].empty() && params.values[p][0] > 1) return params.values[p][0];
  return std::int64_t{1} << rng.between(1, 8);
}

std::int64_t near_tile(std::int64_t value, std::int64_t tile, Rng& rng) {
  return std::max<std::int64_t>((value + tile / 2) / tile, 1) * tile + rng.between(-1, 1);
}

std::int64_t draw_value(const Params& params, const ParameterSpec& spec, Rng& rng) {
  // Half of all tensors are contiguous, so that calls with several of them still often are.
  if (spec.is_layout && rng.one_in(2)) return spec.options.front();
  if (!is_size(spec)) return rng.pick(spec.options);
  if (spec.min < 0) {
    const bool is_negative = spec.max < 0 || rng.one_in(2);
    const ParameterSpec side{.min = is_negative ? std::max<std::int64_t>(-spec.max, 1) : 0,
                             .max = is_negative ? -spec.min : spec.max};
    return draw_value(params, side, rng) * (is_negative ? -1 : 1);
  }
  const auto up_to = [&](std::int64_t span) { return std::min(spec.max, spec.min + span); };
  std::int64_t value = 0;
  switch (rng.below(8)) {
    case 0: value = rng.between(spec.min, up_to(4)); break;
    case 1: value = rng.between(spec.min, up_to(100)); break;
    case 2: value = rng.one_in(4) ? spec.max : rng.log_between(spec.min, spec.max); break;
    case 3:
    case 4: value = draw_tile(params, rng) * rng.log_between(1, 8) + rng.between(-1, 1); break;
    default: value = rng.log_between(spec.min, up_to(2048));
  }
  return value < spec.min || value > spec.max ? rng.log_between(spec.min, spec.max) : value;
}

void draw_ragged(const Params& params, const ParameterSpec& spec, List& list, Rng& rng) {
  const auto any = [&] { return draw_value(params, spec, rng); };
  const auto slight = [&] { return simplest_size(spec) + rng.log_between(0, 8); };
  const std::int64_t a = any(), b = rng.one_in(2) ? slight() : any();
  const std::int64_t tile = draw_tile(params, rng), run = rng.log_between(1, 8);
  const std::size_t giant = rng.below(std::max<std::size_t>(list.size(), 1));
  const std::int64_t style = rng.below(16);
  for (std::size_t i = 0; i < list.size(); ++i) {
    std::int64_t& item = list[i];
    switch (style) {
      case 0: item = spec.min; break;
      case 1: item = a; break;
      case 2: item = rng.one_in(2) ? spec.min : a; break;
      case 3:
      case 4: item = i == giant ? a * tile : slight(); break;
      case 5:
      case 6: item = i / run % 2 == 0 ? a : b; break;
      case 7:
      case 8: item = spec.min + a / rng.between(1, std::ssize(list)); break;  // A power law.
      case 9: item = tile * rng.between(0, 2) + rng.between(-1, 1); break;
      case 10: item = a + rng.between(-1, 1); break;
      case 11: item = i % 2 == 1 ? list[i - 1] : any(); break;
      case 12: item = slight(); break;
      case 13: item = rng.between(std::min(a, b), std::max(a, b)); break;
      default: item = any();
    }
    item = std::clamp(item, spec.min, spec.max);
  }
}

std::int64_t nudged(const ParameterSpec& spec, std::int64_t value, Rng& rng) {
  if (!is_size(spec)) return rng.pick(spec.options);
  switch (rng.below(5)) {
    case 0: value *= 2; break;
    case 1: value /= 2; break;
    case 2: value += rng.one_in(2) ? 1 : -1; break;
    default: value += rng.log_between(1, 1 + std::abs(value)) * (rng.one_in(2) ? 1 : -1);
  }
  return std::clamp(value, spec.min, spec.max);
}

}  // namespace

void redraw(Params& params, std::size_t parameter, Rng& rng) {
  const ParameterSpec& spec = params.op->parameters[parameter];
  List list(rng.log_between(spec.min_length, std::min(spec.max_length, spec.min_length + 255)));
  if (spec.is_list && is_size(spec)) {
    draw_ragged(params, spec, list, rng);
  } else {
    for (std::int64_t& item : list) item = draw_value(params, spec, rng);
    if (!list.empty() && rng.one_in(3)) std::ranges::fill(list, list.front());
  }
  params.values[parameter] = std::move(list);
}

void nudge(Params& params, std::size_t parameter, Rng& rng) {
  const ParameterSpec& spec = params.op->parameters[parameter];
  List& list = params.values[parameter];
  if (list.empty()) return redraw(params, parameter, rng);
  const std::int64_t length = std::ssize(list), i = rng.below(length);
  const std::int64_t edit = spec.is_list ? rng.below(8) : -1;
  if (edit == 0 && length < spec.max_length) {
    list.insert(list.begin() + i, draw_value(params, spec, rng));
  } else if (edit == 1 && length > spec.min_length) {
    list.erase(list.begin() + i);
  } else if (edit == 2) {
    std::swap(list[i], rng.pick(list));
  } else if (edit == 3) {
    list[i] = list[(i + 1) % length];
  } else if (edit == 4) {
    list[i] = draw_value(params, spec, rng);
  } else {
    list[i] = nudged(spec, list[i], rng);
  }
}

void snap_to_tile(Params& params, std::size_t parameter, Rng& rng) {
  const ParameterSpec& spec = params.op->parameters[parameter];
  if (params.values[parameter].empty()) return;
  std::int64_t& value = rng.pick(params.values[parameter]);
  value = std::clamp(near_tile(value, draw_tile(params, rng), rng), spec.min, spec.max);
}

std::vector<std::size_t> size_parameters(const detail::OperatorSpec& op) {
  std::vector<std::size_t> sizes;
  for (std::size_t p = 0; p < op.parameters.size(); ++p) {
    if (is_size(op.parameters[p])) sizes.push_back(p);
  }
  return sizes;
}

}  // namespace wavefuzz
