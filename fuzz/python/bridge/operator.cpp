// An operator whose parameters, tensors and reference are written in Python.
#include <algorithm>
#include <bit>
#include <numeric>

#include "fuzz/model/layout.hpp"
#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

using detail::ParameterSpec;
using detail::TensorSpec;
using Wholes = std::vector<std::int64_t>;

void add_numbers(OperatorSpec& op, const std::string& name, const Wholes& numbers) {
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
  } else if (given["kind"] == "real" && options.empty()) {
    Operator(op).real(name, given["low"], given["high"]);
  } else if (given["kind"] == "real") {
    Wholes bits;
    for (const double option : options) bits.push_back(std::bit_cast<std::int64_t>(option));
    add_numbers(op, name, bits);
    op.parameters.back().kind = ParameterSpec::Kind::real;
  } else if (given["kind"] == "number") {
    add_numbers(op, name, options);
  } else {
    Wholes places(options.size());
    std::iota(places.begin(), places.end(), 0);
    add_numbers(op, name, places);
    op.parameters.back().kind = ParameterSpec::Kind::word;
    op.parameters.back().words = options.get<std::vector<std::string>>();
  }
  op.parameters.back().is_compile_time = given["compile_time"];
}

/// `folding` has the kind of each size that is independent, reduced or sliced.
void declare_tensors(Tensors& t, const std::map<std::string, std::string>& folding) {
  Json extents = Json::object();
  for (const auto& [name, kind] : folding) {
    const Extent extent = kind == "sliced"    ? t.sliced(name)
                          : kind == "reduced" ? t.reduced(name)
                                              : t.repeating(name);
    extents[name] = {extent.period, extent.repeats, extent.tail};
  }
  const Json question{{"params", params_json(t)}, {"extents", extents}};
  const Json reply = ask("tensors", question);
  t.work(reply["work"]);
  for (const auto& [name, given] : reply["tensors"].items())
    declare_python_tensor(t, name, given, question);
}

void ask_reference(const Arguments& arguments) {
  Json call = call_json(arguments);
  call["slice"] = {{"start", arguments.start()}, {"total", arguments.total()}};
  call["folds"] = Json::object();
  for (const auto& [name, extent] : arguments.declared->folds)
    call["folds"][name] = {extent.period, extent.repeats, extent.tail};
  if (arguments.real_type)
    call["arithmetic"] = {name_of(*arguments.real_type), arguments.noise,
                          arguments.noise_seed >> 1};
  ask("reference", std::move(call));
}

void ask_check(const Arguments& arguments) {
  const Json reply = ask("check", call_json(arguments));
  arguments.require(!reply.contains("objection"), reply.value("objection", ""));
}

OperatorSpec own_operator(const Json& definition) {
  OperatorSpec op{.name = definition["operator"],
                  .reference = ask_reference,
                  .reference_types = OperatorSpec::Types::any};
  if (definition["reference_on_device"]) Operator(op).reference_on_device(ask_reference);
  if (definition["has_check"]) op.check = ask_check;
  for (const Json& example : definition["examples"]) op.examples.push_back(dump(example));
  std::map<std::string, std::string> folding;
  for (const auto& [name, given] : definition["parameters"].items()) {
    add_parameter(op, name, given);
    for (const char* kind : {"independent", "reduced", "sliced"}) {
      if (given[kind]) folding[name] = kind;
    }
  }
  op.tensors = [folding](Tensors& t) { declare_tensors(t, folding); };
  return op;
}

}  // namespace

OperatorSpec define_operator(const Job& job, const Json& definition) {
  OperatorSpec op =
      definition["bundled"] ? job.operator_named(definition["operator"]) : own_operator(definition);
  op.arithmetic = {definition["accumulator"], definition["rounding"]};
  if (Wholes configs(definition["configs"].get<std::size_t>()); configs.size() > 1) {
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
  complete_definition(op);
  return op;
}

Json spec_json(const TensorSpec& spec) {
  constexpr std::array roles{"input", "output", "inout", "scratch"};
  Json json = object_with_room(8);
  json["name"] = spec.name;
  json["role"] = roles.at(static_cast<std::size_t>(spec.role));
  json["dtype"] = name_of(spec.dtype);
  json["shape"] = sizes_of(spec.shape);
  json["bytes"] = static_cast<std::uint64_t>(stored_elements_of(spec)) * size_of(spec.dtype);
  if (spec.storage)
    json["storage"] = {{"offset", spec.storage->offset}, {"strides", spec.storage->strides}};
  json["returned"] = spec.returned;
  json["any_strides"] = spec.any_strides;
  return json;
}

Json addresses_json(const Arguments& arguments) {
  Json call = object_with_room(8);
  Json& addresses = call["addresses"] = Json::array();
  for (const TensorSpec& spec : arguments.declared->specs)
    addresses.push_back(reinterpret_cast<std::uintptr_t>(arguments.data(spec.name)));
  return call;
}

Json call_json(const Arguments& arguments) {
  Json call = addresses_json(arguments);
  call["params"] = params_json(arguments);
  Json& tensors = call["tensors"] = Json::array();
  for (TensorSpec spec : arguments.declared->specs) {
    const auto bound = std::ranges::find(arguments.tensors, spec.name, &Arguments::Bound::name);
    if (bound != arguments.tensors.end()) {
      spec.dtype = bound->widened.value_or(spec.dtype);
      if (bound->strides.empty()) spec.storage.reset();
    }
    tensors.push_back(spec_json(spec));
  }
  return call;
}

}  // namespace wavefuzz::python
