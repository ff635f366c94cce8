#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/campaign/targets.hpp"
#include "fuzz/campaign/worker.hpp"
#include "fuzz/cli/common.hpp"

namespace wavefuzz {
namespace {

std::string parameter_text(const ParameterFacts& p) {
  std::vector<std::string> options;
  options.reserve(p.options.size());
  for (const Json& option : p.options)
    options.push_back(option.is_string() ? option.get<std::string>() : dump(option));
  std::string values = options.empty() ? fmt::format("{} to {}", p.min, p.max)
                                       : fmt::format("{}", fmt::join(options, ", "));
  if (!p.length.empty()) values = fmt::format("{} to {} of: {}", p.length[0], p.length[1], values);
  return fmt::format("    {:<18}{} (default {})\n", p.name, values, one_line(p.default_value));
}

std::string operator_text(const std::string& name, const OperatorFacts& op) {
  std::string text = fmt::format("\n{}{}{}\n", name, op.summary.empty() ? "" : ": ", op.summary);
  for (const ParameterFacts& parameter : op.parameters) text += parameter_text(parameter);
  return text;
}

Json operator_json(const std::string& name, const OperatorFacts& op) {
  Json parameters = Json::array();
  for (const ParameterFacts& p : op.parameters) {
    Json& json = parameters.emplace_back(Json{{"name", p.name}});
    json.update(p.options.empty() ? Json{{"min", p.min}, {"max", p.max}}
                                  : Json{{"options", p.options}});
    json["default"] = p.default_value;
    if (!p.length.empty()) json["length"] = p.length;
    json["configuration"] = p.is_configuration;
  }
  return {{"name", name}, {"summary", op.summary}, {"parameters", parameters}};
}

/// Each is shown with its own parameters, since a Python target may add `config` to its operator's.
int list_named(const Options& options, const Device& device) {
  Json json = result_json(device, {}, 0);
  json.update(
      {{"operators", Json::array()}, {"targets", Json::array()}, {"defects", Json::array()}});
  Json last;
  for (const BuiltTarget& target : build_targets(options.operands, device.platform)) {
    const OperatorFacts facts = ask({device.platform}, target, DescribeOperator{});
    const Json op = operator_json(target.operator_name, facts);
    const std::string text =
        std::exchange(last, op) != op ? operator_text(target.operator_name, facts) : "";
    if (std::ranges::count(json["operators"], op) == 0) json["operators"].push_back(op);
    json["targets"].push_back(
        {{"name", target.name}, {"operator", target.operator_name}, {"available", true}});
    if (!options.json) say(options, fmt::format("{}  {}\n", text, target.name));
  }
  print_json(options, json);
  return nothing_found;
}

}  // namespace

int list_verb(const Options& options) {
  std::ranges::for_each(options.operands, check_target_name);
  const Device device = announce_device(options);
  if (!options.operands.empty()) return list_named(options, device);
  std::vector<std::string> parts;
  for (const Bundled& target : bundled_targets()) {
    if (!target.is_defect()) parts.push_back("driver-" + target.name);
  }
  build(device.platform, parts);

  Json json = result_json(device, {}, 0);
  for (const Bundled& op : bundled_targets()) {
    if (op.is_defect()) continue;
    const std::string driver = library_folder(device.platform) / "drivers" / (op.name + ".so");
    const OperatorFacts facts =
        ask({device.platform}, {.symbol = op.name, .modules = {driver}}, DescribeOperator{});
    json["operators"].push_back(operator_json(op.name, facts));
    std::string text = operator_text(op.name, facts);
    for (const Bundled& target : bundled_targets()) {
      if (target.operator_name != op.name) continue;
      const auto why = target.unavailable.find(name_of(device.platform));
      const bool available = why == target.unavailable.end();
      Json& entry = json[target.is_defect() ? "defects" : "targets"].emplace_back(Json{
          {"name", target.name}, {"operator", target.operator_name}, {"available", available}});
      if (!target.is_defect()) continue;
      entry.update({{"summary", target.summary},
                    {"source", target.origin},
                    {"unavailable_on", target.unavailable}});
      text += fmt::format("  {}: {}\n", target.name, target.summary);
      for (const auto& [platform, reason] : target.unavailable)
        text += fmt::format("      unavailable on {}: {}\n", platform, reason);
    }
    if (!options.json) say(options, text);
  }
  print_json(options, json);
  return nothing_found;
}

}  // namespace wavefuzz
