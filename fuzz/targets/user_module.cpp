#include "fuzz/targets/user_module.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "fuzz/base/random.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/compiler.hpp"
#include "fuzz/targets/dependencies.hpp"

namespace wavefuzz {

fs::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"WAVEFUZZ_CACHE", ""},
                                        {"XDG_CACHE_HOME", "wavefuzz"},
                                        {"HOME", ".cache/wavefuzz"}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != 0)
      return fs::absolute(value) / below;
  }
  throw machine_error("there is no home folder for a cache; set WAVEFUZZ_CACHE");
}

namespace {

constexpr double most_compile_seconds = 1800;

/// Beside its words, these decide what a compiler reads.
std::string cache_key(const Command& command) {
  std::string text = command.text();
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (const char* value = std::getenv(name)) text += fmt::format(" {}={}", name, value);
  }
  return fmt::format("{:016x}", hash_text(text));
}

/// Its headers, what the linker read, and any file that a word of the command names.
std::vector<std::string> inputs_of(const Command& command, const fs::path& scratch) {
  std::vector<std::string> inputs = prerequisites(read_file(scratch / "headers.d"));
  std::ranges::copy(prerequisites(read_file(scratch / "libraries.d")), std::back_inserter(inputs));
  std::ranges::copy(command.words, std::back_inserter(inputs));
  std::erase_if(inputs, [&](const std::string& path) {
    std::error_code not_a_path;
    return !fs::is_regular_file(path, not_a_path) || path.starts_with(scratch.native());
  });
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  return inputs;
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

/// `flags` say how to compile `file`, beyond what every module needs.
fs::path build_cached(const fs::path& file, Platform platform,
                      const std::vector<std::string>& flags) {
  std::vector<std::string> arguments = kernel_flags();
  arguments.insert(arguments.end(), {"-std=c++20", "-fPIC", "-shared", "--coverage"});
  if (platform == Platform::emulator)
    arguments.insert(arguments.end(), {"--chip", emulated_chip()});
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  arguments.push_back(file);
  Command command = compile_command(platform, arguments);

  const fs::path folder = cache_folder() / cache_key(command), record = folder / "inputs.json";
  if (fs::exists(record)) {
    if (fs::path module = folder / fingerprint(read_json(record)); fs::exists(module))
      return module;
  }

  // Only a finished library is renamed into the cache, so a killed build leaves nothing to trust.
  fmt::print(stderr, "building {}\n", file.string());
  make_directories(folder);
  const Scratch scratch(folder);
  command.words.insert(command.words.end(),
                       {"-MD", "-MF", scratch.path() / "headers.d", "-Xlinker",
                        "--dependency-file=" + (scratch.path() / "libraries.d").string(), "-o",
                        scratch.path() / "module.so"});
  const HeadersRead headers(command);
  const fs::file_time_type began = fs::last_write_time(scratch.path());
  command.environment["TMPDIR"] = scratch.path();
  const Finished finished = run_command(command, most_compile_seconds);
  if (finished.timed_out || finished.exit_code == 127) {
    throw machine_error("{} did not finish\n{}", command.text(), finished.output);
  }
  if (finished.exit_code != 0)
    throw input_error("{} does not compile:\n{}", file.string(), finished.output);
  headers.complete_rule();
  const std::vector<std::string> inputs = inputs_of(command, scratch.path());
  // A file that was saved during the build may not be the one that was compiled. Such a module
  // serves this run, under a name that no later one will look for.
  const fs::file_time_type ended = fs::last_write_time(scratch.path());
  const bool is_stale = std::ranges::any_of(inputs, [&](const std::string& input) {
    return fs::last_write_time(input) > began && fs::last_write_time(input) <= ended;
  });
  fs::path module = folder / (is_stale ? "once.so" : fingerprint(inputs));
  fs::rename(scratch.path() / "module.so", module);
  write_file(record, dump(inputs));
  return module;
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
  std::vector<std::string> flags{"-I" + (source_folder() / "fuzz/include").string()};
  for (const std::string& folder : build_record(platform, "includes"))
    flags.push_back("-I" + folder);
  for (const std::string& flag : user_flags()) flags.push_back(flag);
  return build_cached(file, platform, flags);
}

fs::path build_for_emulated_chip(const std::string& target, const std::string& operator_name) {
  const fs::path overlay = overlay_folder(target);
  for (const fs::path& family : list_directory(source_folder() / "kernels")) {
    const fs::path file = "kernels" / family.filename() / (operator_name + ".hip");
    if (!fs::exists(source_folder() / file)) continue;
    return build_cached((fs::exists(overlay / file) ? overlay : source_folder()) / file,
                        Platform::emulator,
                        {"-I" + overlay.string(), "-I" + source_folder().string()});
  }
  throw machine_error("the source of {} is missing from {}", target, source_folder().string());
}

}  // namespace wavefuzz
