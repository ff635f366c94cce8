#include "fuzz/model/rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/base/error.hpp"

namespace wavefuzz {
namespace {

using detail::ParameterSpec;

template <class Demand>
void complain(Rules& rules, std::string_view name, std::string_view why, const Demand& demand) {
  if (!rules.broken_field.empty()) return;
  rules.broken_field = name;
  rules.complaint = why.empty() ? demand() : fmt::format("{} ({})", demand(), why);
}

/// Replaces each value that fails `holds`: a size by `repaired`, a choice by the first that holds.
template <class Holds, class Repaired>
void enforce(Rules& rules, std::string_view name, std::size_t item, std::string_view relation,
             std::int64_t operand, std::string_view why, Holds holds, Repaired repaired) {
  const std::size_t index = rules.op->index_of(name);
  const ParameterSpec& spec = rules.op->parameters[index];
  if (spec.kind == ParameterSpec::Kind::real)
    throw input_error("\"{}\" is real, so state its rule with `require`", name);
  std::vector<std::int64_t>& values = rules.values[index];
  for (std::size_t i = 0; i < values.size(); ++i) {
    if ((item != Rules::every_item && item != i) || holds(values[i])) continue;
    complain(rules, name, why,
             [&] { return fmt::format("{} must be {} {}", values[i], relation, operand); });
    if (is_size(spec)) {
      values[i] = std::clamp(repaired(values[i], spec), spec.min, spec.max);
    } else if (const auto found = std::ranges::find_if(spec.options, holds);
               found != spec.options.end()) {
      values[i] = *found;
    }
    rules.repaired &= holds(values[i]);
  }
}

std::int64_t multiple_within(std::int64_t value, std::int64_t step, std::int64_t max) {
  return std::min((value + step - 1) / step, max / step) * step;
}

/// A longer list repeats its pattern.
void resize(Rules& rules, std::size_t index, std::int64_t length) {
  const ParameterSpec& spec = rules.op->parameters[index];
  std::vector<std::int64_t>& values = rules.values[index];
  if (length < spec.min_length || length > spec.max_length) {
    rules.repaired = false;
    return;
  }
  const std::size_t known = values.size();
  values.resize(length, is_size(spec) ? simplest_size(spec) : spec.options.front());
  for (std::size_t i = known; known != 0 && i < values.size(); ++i) values[i] = values[i - known];
}

}  // namespace

void Rules::multiple_of(std::string_view name, std::int64_t step, std::string_view why,
                        std::size_t item) {
  if (step <= 0) throw input_error("operator {}: a multiple of {} is no rule", op->name, step);
  enforce(
      *this, name, item, "a multiple of", step, why, [=](auto v) { return v % step == 0; },
      [=](auto v, const auto& spec) { return multiple_within(v, step, spec.max); });
}

void Rules::at_least(std::string_view name, std::int64_t bound, std::string_view why,
                     std::size_t item) {
  enforce(
      *this, name, item, "at least", bound, why, [=](auto v) { return v >= bound; },
      [=](auto, const auto&) { return bound; });
}

void Rules::at_most(std::string_view name, std::int64_t bound, std::string_view why,
                    std::size_t item) {
  enforce(
      *this, name, item, "at most", bound, why, [=](auto v) { return v <= bound; },
      [=](auto, const auto&) { return bound; });
}

void Rules::one_of(std::string_view name, std::initializer_list<const char*> words,
                   std::string_view why) {
  const std::size_t index = op->index_of(name);
  const std::vector<std::string>& known = op->parameters[index].words;
  for (std::size_t i = 0; i < values[index].size(); ++i) {
    const std::string_view current = word(name, i);
    if (std::ranges::find(words, current) != words.end()) continue;
    complain(*this, name, why,
             [&] { return fmt::format("\"{}\" must be {}", current, fmt::join(words, " or ")); });
    const auto allowed = std::ranges::find_first_of(known, words);
    if (allowed == known.end()) throw input_error("a rule leaves \"{}\" no option", name);
    values[index][i] = allowed - known.begin();
  }
}

void Rules::length(std::string_view name, std::int64_t length, std::string_view why) {
  const std::size_t index = op->index_of(name);
  const std::int64_t actual = std::ssize(values[index]);
  if (actual == length) return;
  complain(*this, name, why,
           [&] { return fmt::format("has {} items, and must have {}", actual, length); });
  resize(*this, index, length);
}

void Rules::length_at_most(std::string_view name, std::int64_t bound, std::string_view why) {
  const std::size_t index = op->index_of(name);
  const std::int64_t actual = std::ssize(values[index]);
  if (actual <= bound) return;
  complain(*this, name, why,
           [&] { return fmt::format("has {} items, and must have at most {}", actual, bound); });
  resize(*this, index, bound);
}

void Rules::length_multiple_of(std::string_view name, std::int64_t step, std::string_view why) {
  const std::size_t index = op->index_of(name);
  const std::int64_t actual = std::ssize(values[index]);
  if (step <= 0 || actual % step == 0) return;
  complain(*this, name, why, [&] {
    return fmt::format("has {} items, and must have a multiple of {}", actual, step);
  });
  resize(*this, index, multiple_within(actual, step, op->parameters[index].max_length));
}

void Rules::require(bool holds, std::string_view name, std::string_view why) {
  if (holds) return;
  complain(*this, name, "", [&] { return std::string(why); });
  repaired = false;
}

Rules apply_rules(Params params) {
  Rules rules(std::move(params));
  if (rules.op->rules) rules.op->rules(rules);
  return rules;
}

std::optional<Params> repair(Params params) {
  // One repair may break another rule, so only a pass with no complaint proves validity.
  for (int pass = 0; pass < 4; ++pass) {
    Rules rules = apply_rules(std::move(params));
    if (!rules.repaired) break;
    const bool valid = rules.broken_field.empty();
    params = std::move(rules);
    if (valid) return params;
  }
  return std::nullopt;
}

}  // namespace wavefuzz
