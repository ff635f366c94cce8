// The verbs that serve wf.compare: draft and record.
#include <algorithm>

#include "fuzz/cli/common.hpp"
#include "fuzz/targets/home.hpp"
#include "fuzz/targets/python_server.hpp"
#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

int draft_verb(const Options& options) {
  const std::string& name = options.operands.front();
  check_target_name(name);
  const Device device = open_device(options.device);
  std::vector<BuiltTarget> targets;
  if (split_user_target(name).first.extension() == ".py")
    targets = build_targets({name}, device.platform);
  std::erase_if(targets, [](const BuiltTarget& target) { return target.code->draft().empty(); });
  if (targets.empty()) throw input_error("{} has no target that wf.compare defines", name);
  if (targets.size() > 1) {
    std::string names;
    for (const BuiltTarget& target : targets) names += "\n  " + target.name;
    throw input_error("{} has several targets; name one:{}", name, names);
  }
  const std::string draft = targets.front().code->draft();
  if (!options.json) say(options, draft);
  Json json = result_json(device, {}, 0);
  json.update({{"target", targets.front().name}, {"draft", draft}});
  print_json(options, json);
  return nothing_found;
}

int record_verb(const Options& options) {
  if (options.kernels.size() != options.references.size()) {
    throw input_error("give one --reference for each --kernel; there are {} and {}",
                      options.references.size(), options.kernels.size());
  }
  const Platform platform = choose_platform(options.device, false);
  if (platform == Platform::emulator) build(platform, {"python"});
  const Json request{{"kernels", options.kernels},
                     {"references", options.references},
                     {"out", options.out},
                     {"command", options.operands},
                     {"emulated", platform == Platform::emulator}};
  constexpr const char* start =
      "import sys; sys.path[0] = sys.argv[1]; "
      "from wavefuzz._compare.record import main; main(sys.argv[2])";
  Command{{python_interpreter(), "-c", start, python_package(), dump(request)}}
      .replace_this_process();
}

}  // namespace wavefuzz
