#include "compiler/command_line.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace hipemu {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Names names) {
  return std::ranges::find(names, word) != names.end();
}

bool starts_with_any(std::string_view word, Names starts) {
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

bool ends_with_any(std::string_view word, Names ends) {
  return std::ranges::any_of(ends, [&](auto end) { return word.ends_with(end); });
}

bool takes_value(std::string_view flag) {
  return is_one_of(flag, {"-o",      "--wave",   "-x",       "-I",          "-D",
                          "-U",      "-L",       "-l",       "-MF",         "-MT",
                          "-MQ",     "-include", "-isystem", "-iquote",     "-idirafter",
                          "-Xclang", "-mllvm",   "-Xlinker", "-Xarch_host", "-Xarch_device",
                          "--chip"});
}

void check(const CommandLine& command) {
  if (command.sources.empty() && command.link_inputs.empty()) {
    throw std::invalid_argument("no input files; see --help");
  }
  if ((command.compile_only || command.code_object) && command.sources.size() != 1) {
    throw std::invalid_argument("-c and --genco take one source file at a time");
  }
  if (!command.code_object && std::ranges::any_of(command.sources, is_ir)) {
    throw std::invalid_argument("LLVM IR has no host code; add --genco");
  }
}

}  // namespace

const char* const kUsage = R"(usage: hipemu-cc [options] [compiler flags] FILE... -o OUT

Builds HIP source to run on the emulator.

  --chip NAME   gfx942 (the default), gfx950 or gfx1100; --offload-arch=NAME does the same
  --wave 32|64  lanes in a wave: 32 chooses gfx1100
  --coverage    add libFuzzer's edge counters to host and device code
  -c            compile one source to an object
  -shared       link a shared library instead of a program
  --genco       compile one HIP source, or AMD LLVM IR (.ll, .bc), for hipModuleLoad
  --hip-path=D  take the headers of HIP 6 or 7 from D/include, and not the emulator's own
)";

bool is_ir(const std::string& source) { return ends_with_any(source, {".ll", ".bc"}); }

CommandLine parse_command_line(std::span<char* const> arguments) {
  CommandLine command;
  bool all_are_sources = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Words words{arguments[i]};
    if (words[0].starts_with("--wave=") || words[0].starts_with("--chip=")) {
      words = {words[0].substr(0, 6), words[0].substr(7)};
    } else if (takes_value(words[0])) {
      if (++i == arguments.size()) throw std::invalid_argument(words[0] + " needs a value");
      words.emplace_back(arguments[i]);
    }
    const std::string& word = words[0];
    const auto add_to = [&](Words& list) { list.insert(list.end(), words.begin(), words.end()); };

    if (word == "--wave") {
      if (!is_one_of(words[1], {"32", "64"})) throw std::invalid_argument("--wave takes 32 or 64");
      command.target.wave_size = std::stoi(words[1]);
    } else if (word == "--chip") {
      command.target.name = words[1];
    } else if (word == "--coverage") {
      command.coverage = true;
    } else if (word == "-c") {
      command.compile_only = true;
    } else if (word == "--genco") {
      command.code_object = true;
    } else if (word == "--help" || word == "-h") {
      command.help = true;
      return command;
    } else if (word.starts_with("--hip-path=")) {
      const std::string include = word.substr(word.find('=') + 1) + "/include";
      if (!std::filesystem::exists(include + "/hip/hip_runtime.h")) {
        throw std::invalid_argument(word + " has no include/hip/hip_runtime.h");
      }
      command.flags.insert(command.flags.end(), {"-I", include, "--system-header-prefix=hip/"});
    } else if (word == "-o") {
      command.output = words[1];
    } else if (word == "-x") {
      all_are_sources = words[1] != "none";
    } else if (word == "-fgpu-rdc" || word == "-fno-gpu-rdc") {
      command.relocatable = word == "-fgpu-rdc";
    } else if (starts_with_any(word, {"--offload-arch=", "--amdgpu-target="})) {
      command.target.architectures.push_back(word.substr(word.find('=') + 1));
    } else if (word.starts_with("-lamdhip64") || word == "--hip-link") {
      continue;  // The emulator is the runtime, and links device code by itself.
    } else if (word.starts_with("-M")) {
      add_to(command.dependency_flags);
    } else if (word.starts_with('-')) {
      const bool links =
          starts_with_any(word, {"-l", "-L", "-Wl,", "-Xlinker", "-shared", "-rdynamic"});
      add_to(links ? command.link_inputs : command.flags);
      // Sanitizers are for the host. Clang would warn that the device has none.
      if (word.starts_with("-fsanitize")) command.flags.emplace_back("-Wno-option-ignored");
    } else if (is_ir(word) || ends_with_any(word, {".hip", ".cu", ".cpp", ".cc", ".cxx"}) ||
               (all_are_sources && !ends_with_any(word, {".o", ".a", ".so"}))) {
      add_to(command.sources);
    } else {
      add_to(command.link_inputs);
    }
  }
  check(command);
  return command;
}

}  // namespace hipemu
