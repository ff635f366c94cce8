#include "fuzz/campaign/user_module.hpp"

#include <iomanip>
#include <sstream>

#include "fuzz/campaign/compiler.hpp"
#include "fuzz/core/random.hpp"

namespace wavefuzz {
namespace {

constexpr double most_compile_seconds = 1800;

fs::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"WAVEFUZZ_CACHE", ""},
                                        {"XDG_CACHE_HOME", "wavefuzz"},
                                        {"HOME", ".cache/wavefuzz"}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != 0)
      return fs::absolute(value) / below;
  }
  throw machine_error("there is no home folder for a cache; set WAVEFUZZ_CACHE");
}

/// The prerequisites in a Makefile rule, as compilers write it.
std::vector<std::string> prerequisites(const std::string& rule) {
  std::vector<std::string> paths(1);
  for (std::size_t i = rule.find(": ") + 1; i < rule.size(); ++i) {
    const char c = rule[i], next = i + 1 < rule.size() ? rule[i + 1] : '\0';
    if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      paths.back() += rule[++i];
    } else if (c == ' ' || c == '\n' || c == '\t' || (c == '\\' && next == '\n')) {
      if (!paths.back().empty()) paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  std::erase_if(paths, [](const std::string& path) { return path.empty() || path.ends_with(':'); });
  return paths;
}

/// By contents, since times are not to be trusted across network file systems.
std::string fingerprint(const std::vector<std::string>& files) {
  std::uint64_t hash = 0;
  for (const std::string& file : files) {
    hash = mix(hash, fs::is_regular_file(file)
                         ? std::hash<std::string>{}(read_file(file, std::size_t{1} << 30))
                         : 0);
  }
  return fmt::format("{:016x}.so", hash);
}

}  // namespace

std::vector<std::string> user_flags() {
  const char* value = std::getenv("WAVEFUZZ_FLAGS");
  std::istringstream text(value != nullptr ? value : "");
  std::vector<std::string> flags;
  for (std::string flag; text >> std::quoted(flag);) flags.push_back(flag);
  return flags;
}

fs::path build_user_module(const fs::path& file, Platform platform) {
  if (file.extension() == ".so") return file;
  if (!is_source(file))
    throw input_error("{}: a target's file ends in .hip, .cu, .cpp, .py or .so", file.string());
  std::vector<std::string> arguments = kernel_flags();
  arguments.insert(arguments.end(), {"-std=c++20", "-fPIC", "-shared", "--coverage",
                                     "-I" + (source_folder() / "fuzz/include").string()});
  for (const std::string& folder : build_record(platform, "includes"))
    arguments.push_back("-I" + folder);
  for (const std::string& flag : user_flags()) arguments.push_back(flag);
  arguments.push_back(file);
  Command command = compile_command(platform, arguments);

  const fs::path folder = cache_folder() / fmt::format("{:016x}", hash_text(command.text()));
  const fs::path record = folder / "inputs.d";
  const auto module_for = [&](const std::string& rule) {
    std::vector<std::string> inputs = prerequisites(rule);
    inputs.insert(inputs.end(), {file, command.words.front()});
    return folder / fingerprint(inputs);
  };
  if (fs::exists(record) && fs::exists(module_for(read_file(record))))
    return module_for(read_file(record));

  // Only a finished library is renamed into the cache, so a killed build leaves nothing to trust.
  fmt::print(stderr, "building {}\n", file.string());
  make_directories(folder);
  const Scratch scratch(folder);
  command.words.insert(command.words.end(), {"-MD", "-MF", scratch.path() / "inputs.d", "-o",
                                             scratch.path() / "module.so"});
  command.environment["TMPDIR"] = scratch.path();
  const Finished finished = run_command(command, most_compile_seconds);
  if (finished.timed_out || finished.exit_code == 127) {
    throw machine_error("{} did not finish\n{}", command.text(), finished.output);
  }
  if (finished.exit_code != 0)
    throw input_error("{} does not compile:\n{}", file.string(), finished.output);
  const std::string rule = read_file(scratch.path() / "inputs.d");
  fs::path module = module_for(rule);
  fs::rename(scratch.path() / "module.so", module);
  write_file(record, rule);
  return module;
}

}  // namespace wavefuzz
