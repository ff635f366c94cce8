// Case files.
#include "fuzz/model/case.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

using detail::ParameterSpec;
using detail::TensorSpec;
using Kind = ParameterSpec::Kind;

Error wrong(std::string_view field, const Json& value, std::string_view remedy) {
  return input_error("field \"{}\" is {}; {}", field, excerpt(value), remedy);
}

const Json& required(const Json& object, const char* field, std::string_view example) {
  if (object.contains(field)) return object[field];
  throw input_error("field \"{}\" is missing; add \"{}\": {}", field, field, example);
}

/// Tools that rewrite JSON turn 4096 into 4096.0, which is the same number.
std::optional<std::int64_t> whole_number(const Json& json) {
  if (!json.is_number() || std::abs(json.get<double>()) > 0x1p62) return std::nullopt;
  if (json.is_number_float() && json.get<double>() != std::floor(json.get<double>())) return {};
  return json.get<std::int64_t>();
}

std::int64_t value_from_json(const ParameterSpec& spec, const Json& json, const std::string& call) {
  const std::optional<std::int64_t> number = whole_number(json);
  if (is_size(spec)) {
    if (number && *number >= spec.min && *number <= spec.max) return *number;
    throw wrong(call + spec.name, json,
                fmt::format("give a whole number from {} to {}", spec.min, spec.max));
  }
  if (spec.low <= spec.high) {
    if (json.is_number() && json >= spec.low && json <= spec.high)
      return std::bit_cast<std::int64_t>(json.get<double>());
    throw wrong(call + spec.name, json,
                fmt::format("give a number from {} to {}", spec.low, spec.high));
  }
  for (const std::int64_t option : spec.options) {
    if (value_to_json(spec, option) == json) return option;
  }
  std::vector<std::string> options;
  options.reserve(spec.options.size());
  for (const std::int64_t option : spec.options)
    options.push_back(value_to_json(spec, option).dump());
  throw wrong(call + spec.name, json, fmt::format("give one of {}", fmt::join(options, ", ")));
}

Params params_from_json(const Json& json, const OperatorSpec& op, const std::string& call) {
  Params params(op);
  for (const auto& [name, value] : json.items()) {
    if (name == "values") continue;
    const auto spec = std::ranges::find(op.parameters, name, &ParameterSpec::name);
    if (spec == op.parameters.end()) {
      std::vector<std::string_view> names;
      names.reserve(op.parameters.size());
      for (const ParameterSpec& known : op.parameters) names.emplace_back(known.name);
      throw input_error("field {} is not a parameter of {}; use {}", excerpt(call + name), op.name,
                        fmt::join(names, ", "));
    }
    std::vector<std::int64_t>& values = params.values[spec - op.parameters.begin()];
    values.clear();
    if (!spec->is_list) {
      values.push_back(value_from_json(*spec, value, call));
    } else if (value.is_array() && std::ssize(value) >= spec->min_length &&
               std::ssize(value) <= spec->max_length) {
      for (const Json& item : value) values.push_back(value_from_json(*spec, item, call));
    } else {
      throw wrong(call + name, value,
                  fmt::format("give a list of {} to {} items", spec->min_length, spec->max_length));
    }
  }
  const Rules rules = apply_rules(params);
  if (rules.broken_field.empty()) return params;
  throw input_error("field \"{}{}\": {}", call, rules.broken_field, rules.complaint);
}

std::string listable_in(const Plan& plan) {
  std::vector<std::string_view> names;
  for (const TensorSpec& spec : plan.full.specs) {
    if (may_list(spec)) names.emplace_back(spec.name);
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

void read_values(const Json& json, const std::string& field, std::uint64_t seed, CaseCall& call) {
  if (!json.is_object()) throw wrong(field, json, "give an object of lists, by tensor");
  const Plan plan(call.params, seed);
  for (const auto& [name, list] : json.items()) {
    const std::string place = fmt::format("{}.{}", field, name);
    const auto spec = std::ranges::find(plan.full.specs, name, &TensorSpec::name);
    if (spec == plan.full.specs.end() || !may_list(*spec)) {
      throw input_error(
          "field {}: remove it; only inputs whose values are drawn can be listed, and here that "
          "leaves {}",
          excerpt(place), listable_in(plan));
    }
    call.values[name] = listing_from_json(list, *spec, place);
    if (!is_valid(call.values[name], *spec, plan)) {
      throw wrong(
          place, list,
          plan.folded_tensors
              ? R"(a huge call takes only "zeros" or "ones", where the operator allows them)"
              : "the operator does not allow it those values");
    }
  }
}

}  // namespace

std::string operator_of(const Json& json) {
  if (!json.is_object()) {
    throw input_error("holds {}; a case is an object with \"format\", \"operator\" and \"calls\"",
                      excerpt(json));
  }
  const Json& format = required(json, "format", "1");
  if (format.is_number() && format > case_format) {
    throw NewerFormat(
        wrong("format", format, "this wavefuzz reads format 1, so upgrade it").what());
  }
  if (format != case_format) throw wrong("format", format, "the only format is 1");
  const Json& name = required(json, "operator", "a name from `wavefuzz list`");
  if (!name.is_string()) throw wrong("operator", name, "give a name from `wavefuzz list`");
  return name;
}

Case case_from_json(const Json& json, const OperatorSpec& op) {
  if (operator_of(json) != op.name) {
    throw wrong("operator", json["operator"],
                fmt::format("the target implements {}, so choose another --target", op.name));
  }
  Case c;
  for (const auto& [field, value] : json.items()) {
    if (field == "seed") {
      if (!value.is_number_unsigned() && whole_number(value).value_or(-1) < 0) {
        throw wrong(field, value, "give a whole number from 0 to 2^64 - 1");
      }
      c.seed = value.get<std::uint64_t>();
    } else if (field == "data") {
      const auto* name =
          std::ranges::find(recipe_names, value.is_string() ? value.get<std::string>() : "");
      if (name == recipe_names.end()) {
        throw wrong(field, value, fmt::format("give one of {}", fmt::join(recipe_names, ", ")));
      }
      c.recipe = static_cast<Recipe>(name - recipe_names.begin());
    } else if (field != "format" && field != "operator" && field != "calls" && field != "note") {
      throw input_error("field {} is unknown; use format, operator, seed, data, calls and note",
                        excerpt(field));
    }
  }
  const Json& calls = required(json, "calls", "[{...}]");
  if (!calls.is_array() || calls.empty() || calls.size() > max_calls) {
    throw wrong("calls", calls, fmt::format("give a list of 1 to {} calls", max_calls));
  }
  for (const Json& call : calls) {
    const std::size_t i = c.calls.size();
    const std::string field = fmt::format("calls[{}]", i);
    if (!call.is_object()) throw wrong(field, call, "give an object of parameters");
    c.calls.push_back({params_from_json(call, op, field + ".")});
    if (call.contains("values")) {
      read_values(call["values"], field + ".values", c.seed_of(i), c.calls.back());
    }
  }
  return c;
}

std::vector<Case> examples_of(const OperatorSpec& op) {
  std::vector<Case> cases;
  for (const std::string& text : op.examples) {
    const Json call = parse_json(text);
    if (!call.is_object()) throw wrong("example", call, "give an object of parameters");
    cases.push_back({.calls = {{params_from_json(call, op, "example.")}}});
  }
  return cases;
}

Json value_to_json(const ParameterSpec& spec, std::int64_t value) {
  if (spec.kind == Kind::word) return spec.words[value];
  if (spec.kind == Kind::flag) return value != 0;
  if (spec.kind == Kind::real) return std::bit_cast<double>(value);
  return value;
}

Json params_json(const Params& params) {
  Json object = object_with_room(params.values.size() + 1);
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const ParameterSpec& spec = params.op->parameters[p];
    const std::vector<std::int64_t>& values = params.values[p];
    Json& field = object[spec.name] =
        spec.is_list ? Json::array() : value_to_json(spec, values.front());
    if (!spec.is_list) continue;
    for (const std::int64_t v : values) field.push_back(value_to_json(spec, v));
  }
  return object;
}

Json to_json(const Case& c) {
  Json json{{"format", case_format}, {"operator", c.op().name}, {"seed", c.seed}};
  json["data"] = recipe_names[static_cast<std::size_t>(c.recipe)];
  Json& calls = json["calls"];
  for (const CaseCall& call : c.calls) {
    Json& object = calls.emplace_back(params_json(call.params));
    if (call.values.empty()) continue;
    const Plan plan(call.params, c.seed_of(calls.size() - 1));
    for (const auto& [name, listing] : call.values) {
      object["values"][name] =
          listing_json(listing, *std::ranges::find(plan.full.specs, name, &TensorSpec::name));
    }
  }
  return json;
}

std::string case_text(const Json& json) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : json.items()) {
    std::vector<std::string> lines;
    if (name == "calls") {
      for (const Json& call : value) lines.push_back(one_line(call));
    }
    fields.push_back(lines.empty()
                         ? fmt::format("  {}: {}", Json(name).dump(), one_line(value))
                         : fmt::format("  \"calls\": [\n    {}\n  ]", fmt::join(lines, ",\n    ")));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(fields, ",\n"));
}

}  // namespace wavefuzz
