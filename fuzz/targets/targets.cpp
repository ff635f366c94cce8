#include "fuzz/targets/targets.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "fuzz/base/random.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/python_target.hpp"
#include "fuzz/targets/user_module.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

Bundled read_defect(const fs::path& patch, const std::string& operator_name) {
  constexpr std::string_view unavailable = "Unavailable on ";
  Bundled defect{patch.stem(), operator_name};
  std::istringstream text(read_file(patch));
  for (std::string line; std::getline(text, line) && line.find(": ") != std::string::npos;) {
    const std::string key = line.substr(0, line.find(": ")), value = line.substr(key.size() + 2);
    if (key == "Summary") defect.summary = value;
    if (key == "Source") defect.origin = value;
    if (key == "Used by") defect.is_for_doctor = value == "doctor";
    if (key.starts_with(unavailable)) defect.unavailable[key.substr(unavailable.size())] = value;
  }
  return defect;
}

std::vector<Bundled> read_bundled() {
  std::vector<Bundled> targets;
  for (const fs::path& driver : list_directory(source_folder() / "fuzz/drivers")) {
    if (driver.extension() != ".cpp") continue;
    const std::string name = driver.stem();
    targets.push_back({name, name});
    for (const fs::path& family : list_directory(source_folder() / "kernels")) {
      if (!fs::is_directory(family)) continue;
      for (const fs::path& patch : list_directory(family / "defects")) {
        if (patch.filename().native().starts_with(name + "@"))
          targets.push_back(read_defect(patch, name));
      }
    }
  }
  if (targets.empty()) throw machine_error("{} is missing or empty", source_folder().string());
  return targets;
}

const Bundled* find_bundled(const std::string& name) {
  const auto found = std::ranges::find(bundled_targets(), name, &Bundled::name);
  return found == bundled_targets().end() ? nullptr : &*found;
}

std::vector<BuiltTarget> module_targets(const fs::path& file, Platform platform) {
  const std::shared_ptr<const Code> code = module_code({build_user_module(file, platform)}, file);
  std::vector<BuiltTarget> targets;
  for (const TargetFacts& t : ask({platform}, {.code = code}, ListTargets{}).targets)
    targets.push_back(
        {file.string() + ":" + t.name, t.operator_name, t.name, file, platform, code});
  if (targets.empty()) throw input_error("{} has no WAVEFUZZ_TARGET block", file.string());
  return targets;
}

std::vector<BuiltTarget> build_user_targets(const std::string& name, Platform platform,
                                            const std::string& draft = {}) {
  const auto [given, symbol] = split_user_target(name);
  const fs::path file = fs::absolute(given).lexically_normal();
  std::vector<BuiltTarget> all = file.extension() == ".py"
                                     ? python_targets(file, platform, symbol, draft)
                                     : module_targets(file, platform);
  std::vector<BuiltTarget> targets;
  std::vector<std::string> defined;
  for (BuiltTarget& target : all) {
    defined.push_back(target.symbol);
    // A name stands for each of its variants.
    if (!symbol.empty() && symbol != target.symbol && !target.symbol.starts_with(symbol + "@"))
      continue;
    if (find_bundled(target.operator_name) != nullptr)
      build(platform, {"driver-" + target.operator_name});
    ask({platform}, target, DescribeOperator{});  // It reports any mistake in the operator.
    targets.push_back(std::move(target));
  }
  if (targets.empty()) {
    throw input_error("{} has no target \"{}\"; it has {}", given.string(), symbol,
                      fmt::join(defined, ", "));
  }
  return targets;
}

}  // namespace

const std::vector<Bundled>& bundled_targets() {
  static const std::vector<Bundled> targets = read_bundled();
  return targets;
}

Subject BuiltTarget::subject() const {
  const bool is_users = !user_file.empty();
  return {name,
          symbol,
          code->modules(),
          library_folder(platform) / "drivers",
          is_users,
          is_users && find_bundled(operator_name) != nullptr};
}

std::string BuiltTarget::slug() const { return slug_of(name); }

std::string slug_of(const std::string& name) {
  const auto [file, symbol] = split_user_target(name);
  if (symbol.empty()) return name;
  return fmt::format("{}-{:04x}", symbol.substr(0, 100), hash_text(file.native()) >> 48);
}

std::pair<fs::path, std::string> split_user_target(const std::string& name) {
  const std::size_t colon = name.rfind(':');
  std::error_code error;
  if (colon == std::string::npos || fs::is_regular_file(name, error)) return {name, ""};
  return {name.substr(0, colon), name.substr(colon + 1)};
}

void check_target_name(const std::string& name) {
  std::error_code error;
  if (find_bundled(name) != nullptr || fs::is_regular_file(split_user_target(name).first, error))
    return;
  if (name.find_first_of("./") != std::string::npos)
    throw input_error("unknown target {}: there is no such file", excerpt(name));
  const std::string stem = name.substr(0, name.find('@'));
  const bool wants_defect = find_bundled(stem) != nullptr;
  std::vector<std::string> choices;
  for (const Bundled& target : bundled_targets()) {
    if (wants_defect ? target.operator_name == stem : !target.is_defect())
      choices.push_back(target.name);
  }
  throw input_error(
      "unknown target {}: it is neither bundled nor a file. Choose from {}, or see `wavefuzz list`",
      excerpt(name), fmt::join(choices, ", "));
}

std::vector<BuiltTarget> build_targets(const std::vector<std::string>& names, Platform platform) {
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    check_target_name(name);
    const Bundled* bundled = find_bundled(name);
    if (bundled == nullptr) continue;
    if (const auto why = bundled->unavailable.find(name_of(platform));
        why != bundled->unavailable.end()) {
      throw machine_error("{} is unavailable on {}: {}", name, why->first, why->second);
    }
    parts.insert(parts.end(), {"driver-" + bundled->operator_name, "kernels-" + name});
  }
  build(platform, parts);

  std::vector<BuiltTarget> targets;
  const auto add = [&](BuiltTarget target) {
    if (std::ranges::count(targets, target.name, &BuiltTarget::name) == 0)
      targets.push_back(std::move(target));
  };
  for (const std::string& name : names) {
    if (const Bundled* bundled = find_bundled(name)) {
      const fs::path folder = library_folder(platform);
      const std::string& op = bundled->operator_name;
      const bool is_built = platform != Platform::emulator || emulated_chip() == default_chip;
      const fs::path kernels =
          is_built ? folder / "kernels" / (name + ".so") : build_for_emulated_chip(name, op);
      add({name, op, op, {}, platform, module_code({kernels, folder / "drivers" / (op + ".so")})});
    } else {
      std::ranges::for_each(build_user_targets(name, platform), add);
    }
  }
  return targets;
}

BuiltTarget build_target(const std::string& name, Platform platform, const std::string& draft) {
  check_target_name(name);
  std::vector<BuiltTarget> targets = find_bundled(name) != nullptr
                                         ? build_targets({name}, platform)
                                         : build_user_targets(name, platform, draft);
  if (targets.size() > 1) {
    throw input_error("{} has several targets; name one, as in {}:{}", name,
                      targets.front().user_file.string(), targets.front().symbol);
  }
  return std::move(targets.front());
}

}  // namespace wavefuzz
