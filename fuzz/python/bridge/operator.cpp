// An operator whose parameters, tensors and reference are written in Python.
#include <algorithm>
#include <numeric>

#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

using detail::ParameterSpec;
using detail::TensorSpec;
using Numbers = std::vector<std::int64_t>;

void add_numbers(OperatorSpec& op, const std::string& name, const Numbers& numbers) {
  Operator(op).one_of(name, {0});
  op.parameters.back().options = numbers;
  op.parameters.back().default_value = {numbers.front()};
}

void add_parameter(OperatorSpec& op, const std::string& name, const Json& given) {
  const Json& options = given["options"];
  if (given["kind"] == "size") {
    Parameter size = Operator(op).size(name, given["low"], given["high"]);
    if (given["items"].is_array()) size.list(given["items"][0], given["items"][1]);
  } else if (given["kind"] == "flag") {
    Operator(op).flag(name);
  } else if (given["kind"] == "number") {
    add_numbers(op, name, options);
  } else {
    Numbers places(options.size());
    std::iota(places.begin(), places.end(), 0);
    add_numbers(op, name, places);
    op.parameters.back().kind = ParameterSpec::Kind::word;
    op.parameters.back().words = options.get<std::vector<std::string>>();
  }
  op.parameters.back().is_compile_time = given["compile_time"];
}

Extent extent_of(const Json& parts) { return {parts[0], parts[1], parts[2]}; }

void declare_tensor(Tensors& t, const std::string& name, const Json& given) {
  const DType dtype = dtype_named(given["dtype"].get<std::string>());
  const Json& role = given["role"];
  Shape shape;
  for (const Json& axis : given["shape"]) shape.push_back(extent_of(axis));
  Tensor tensor = role == "input"    ? t.input(name, dtype, shape)
                  : role == "output" ? t.output(name, dtype, shape)
                  : role == "inout"  ? t.inout(name, dtype, shape)
                                     : t.scratch(name, dtype, shape);
  tensor.aligned(given["align"]).nonzeros_per_row(given.value("nonzeros", 0));
  if (const Json range = given.value("integers", Json()); !range.is_null()) {
    tensor.integers(range.at(0), range.at(1));
  }
  if (const Json bound = given.value("within", Json()); !bound.is_null()) {
    tensor.within(bound.at(0), bound.at(1));
  }
  if (given.value("exact", false)) tensor.exact();
  if (given.contains("below")) {
    const Picks picks = t.picks(name, extent_of(given["count"]), extent_of(given["below"]));
    tensor.formula([picks](std::int64_t i) { return picks.at(i); });
  }
  if (given.contains("lengths")) {
    Numbers starts{0};
    for (const std::int64_t length : given["lengths"]) starts.push_back(starts.back() + length);
    const std::int64_t count = std::max<std::int64_t>(std::ssize(starts) - 1, 1);
    tensor.formula([=](std::int64_t i) { return i / count * starts.back() + starts[i % count]; });
  }
}

/// `folding` has each size that is independent or sliced, and whether it is the latter.
void declare_tensors(Tensors& t, const std::map<std::string, bool>& folding) {
  Json extents = Json::object();
  for (const auto& [name, sliced] : folding) {
    const Extent extent = sliced ? t.sliced(name) : t.repeating(name);
    extents[name] = {extent.period, extent.repeats, extent.tail};
  }
  const Json reply = ask("tensors", {{"params", params_json(t)}, {"extents", extents}});
  for (const auto& [name, given] : reply["tensors"].items()) declare_tensor(t, name, given);
}

void run_reference(const Arguments& arguments) {
  Json call = call_json(arguments, declare(arguments, 0).specs);
  call["slice"] = {{"start", arguments.start()}, {"total", arguments.total()}};
  ask("reference", std::move(call));
}

OperatorSpec own_operator(const Json& definition) {
  OperatorSpec op{.name = definition["operator"], .reference = run_reference};
  std::map<std::string, bool> folding;
  for (const auto& [name, given] : definition["parameters"].items()) {
    add_parameter(op, name, given);
    if (given["independent"] || given["sliced"]) folding[name] = given["sliced"];
  }
  op.tensors = [folding](Tensors& t) { declare_tensors(t, folding); };
  return op;
}

}  // namespace

OperatorSpec define_operator(const Job& job, const Json& definition) {
  OperatorSpec op =
      definition["bundled"] ? job.operator_named(definition["operator"]) : own_operator(definition);
  op.arithmetic = {definition["accumulator"], definition["rounding"]};
  if (Numbers configs(definition["configs"].get<std::size_t>()); configs.size() > 1) {
    std::iota(configs.begin(), configs.end(), 0);
    add_numbers(op, "config", configs);
    op.parameters.back().is_configuration = true;
  }
  if (definition["has_rules"]) op = narrowed(std::move(op), apply_python_rules);
  op.tensors = [own = op.tensors, takes = definition["takes"].get<std::vector<std::string>>(),
                exact = definition["exact"].get<bool>()](Tensors& t) {
    own(t);
    t.may_decline();
    if (exact) t.exact();
    for (TensorSpec& spec : t.specs) {
      if (spec.role != TensorSpec::Role::output || spec.returned) continue;
      spec.returned = spec.any_strides = std::ranges::count(takes, spec.name) == 0;
    }
  };
  return op;
}

Json spec_json(const TensorSpec& spec) {
  constexpr std::array roles{"input", "output", "inout", "scratch"};
  Json json = object_with_room(8);
  json["name"] = spec.name;
  json["role"] = roles.at(static_cast<std::size_t>(spec.role));
  json["dtype"] = name_of(spec.dtype);
  json["shape"] = sizes_of(spec.shape);
  json["bytes"] = static_cast<std::uint64_t>(elements_of(spec)) * size_of(spec.dtype);
  json["returned"] = spec.returned;
  json["any_strides"] = spec.any_strides;
  return json;
}

Json addresses_json(const Arguments& arguments, const std::deque<TensorSpec>& specs) {
  Json call = object_with_room(5);
  Json& addresses = call["addresses"] = Json::array();
  for (const TensorSpec& spec : specs)
    addresses.push_back(reinterpret_cast<std::uintptr_t>(arguments.data(spec.name)));
  return call;
}

Json call_json(const Arguments& arguments, const std::deque<TensorSpec>& specs) {
  Json call = addresses_json(arguments, specs);
  call["params"] = params_json(arguments);
  Json& tensors = call["tensors"] = Json::array();
  for (const TensorSpec& spec : specs) tensors.push_back(spec_json(spec));
  return call;
}

}  // namespace wavefuzz::python
