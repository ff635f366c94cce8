// The commands that become another program: cc, emulate and fuzz_<operator>.
#include <sys/wait.h>

#include <csignal>

#include "fuzz/cli/common.hpp"
#include "fuzz/targets/compiler.hpp"
#include "fuzz/targets/dependencies.hpp"
#include "fuzz/targets/python_server.hpp"
#include "fuzz/targets/targets.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {

int cc_verb(const Options& options) {
  if (options.operands.empty())
    throw input_error("cc needs a file, as in: wavefuzz cc app.hip -o app");
  const Platform platform = choose_platform(options.device, true);
  fmt::print(stderr, "device: {}\n", name_of(platform));
  Command command = compile_command(platform, options.operands);
  if (!options.chip.empty()) command.words.insert(command.words.end(), {"--chip", options.chip});
  const HeadersRead headers(command);
  Process compiler(command, {0, 1, 2}, SIGTERM);
  while (!compiler.status()) wait_for_input({});
  // A compiler's 1 would read as a finding.
  const int status = *compiler.status();
  if (status == 0) headers.complete_rule();
  return status == 0                                       ? nothing_found
         : WIFEXITED(status) && WEXITSTATUS(status) != 127 ? bad_input
                                                           : machine_cannot;
}

int emulate_verb(const Options& options) {
  if (!fs::is_regular_file(options.operands.front()))
    throw input_error("{}: there is no such script", options.operands.front());
  build(Platform::emulator, {"python"});
  constexpr const char* start =
      "import sys; sys.path[0] = sys.argv.pop(1); "
      "from wavefuzz._worker.standalone import main; main()";
  Command command{
      {python_interpreter(), "-c", start, python_package(), options.all_checkers ? "all" : "usual"},
      {{"CUDA_VISIBLE_DEVICES", "-1"}, {"HIP_VISIBLE_DEVICES", "-1"}}};
  command.words.insert(command.words.end(), options.operands.begin(), options.operands.end());
  command.replace_this_process();
}

void become_libfuzzer(const std::string& operator_name, const std::vector<std::string>& arguments) {
  const auto variable = [](const char* name, const std::string& otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 ? std::string(value) : otherwise;
  };
  const Device device = open_device(variable("WAVEFUZZ_DEVICE", "auto"));
  fmt::print(stderr, "device: {}\n{}", device.description, switch_warnings());
  const BuiltTarget target =
      build_target(variable("WAVEFUZZ_TARGET", operator_name), device.platform);
  if (target.operator_name != operator_name) {
    throw input_error("WAVEFUZZ_TARGET is {}, which does not implement {}", target.name,
                      operator_name);
  }
  Command command = worker_command(device.runners({}, 1).front());
  command.words.insert(command.words.end(), arguments.begin() + 1, arguments.end());
  command.environment["WAVEFUZZ_PLAIN_JOB"] = dump(target.subject());
  command.replace_this_process();
}

}  // namespace wavefuzz
