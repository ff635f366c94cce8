#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/campaign/targets.hpp"
#include "fuzz/campaign/worker.hpp"
#include "fuzz/cli/common.hpp"

namespace wavefuzz {
namespace {

std::string parameter_text(const Json& p) {
  std::vector<std::string> options;
  for (const Json& option : p.value("options", Json::array()))
    options.push_back(option.is_string() ? option.get<std::string>() : dump(option));
  std::string values = options.empty() ? fmt::format("{} to {}", dump(p["min"]), dump(p["max"]))
                                       : fmt::format("{}", fmt::join(options, ", "));
  if (p.contains("length"))
    values = fmt::format("{} to {} of: {}", dump(p["length"][0]), dump(p["length"][1]), values);
  return fmt::format("    {:<18}{} (default {})\n", p.value("name", ""), values,
                     one_line(p["default"]));
}

/// Each is shown with its own parameters, since a Python target may add `config` to its operator's.
int list_named(const Options& options, const Device& device) {
  Json json = result_json(device, {}, 0);
  json.update(
      {{"operators", Json::array()}, {"targets", Json::array()}, {"defects", Json::array()}});
  Json last;
  for (const BuiltTarget& target : build_targets(options.operands, device.platform)) {
    const Json described = ask({device.platform}, target.request("parameters"));
    const std::string summary = described["summary"];
    const Json op{{"name", target.operator_name},
                  {"summary", summary},
                  {"parameters", described["parameters"]}};
    std::string text;
    if (std::exchange(last, op) != op) {
      text = fmt::format("\n{}{}{}\n", target.operator_name, summary.empty() ? "" : ": ", summary);
      for (const Json& parameter : op["parameters"]) text += parameter_text(parameter);
    }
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
  Json request{{"job", "targets"}, {"parameters", true}};
  for (const Bundled& target : bundled_targets()) {
    if (target.is_defect()) continue;
    parts.push_back("driver-" + target.name);
    request["modules"].push_back(
        (library_folder(device.platform) / "drivers" / (target.name + ".so")).string());
  }
  build(device.platform, parts);

  Json json = result_json(device, {}, 0);
  const Json described = ask({device.platform}, request);
  for (const Json& op : described["targets"]) {
    json["operators"].push_back(
        {{"name", op["operator"]}, {"summary", op["summary"]}, {"parameters", op["parameters"]}});
    std::string text = fmt::format("\n{}: {}\n", op.value("operator", ""), op.value("summary", ""));
    for (const Json& parameter : op["parameters"]) text += parameter_text(parameter);
    for (const Bundled& target : bundled_targets()) {
      if (target.operator_name != op.value("operator", "")) continue;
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
