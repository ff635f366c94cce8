#include "fuzz/targets/home.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <sstream>

#include "fuzz/base/process.hpp"

namespace wavefuzz {
namespace {

fs::path root() { return own_executable().parent_path().parent_path(); }

std::vector<std::string> lines_of(const fs::path& path) {
  std::vector<std::string> lines;
  std::istringstream text(fs::exists(path) ? read_file(path) : "");
  for (std::string line; std::getline(text, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

/// CMake, or nothing where this is an installation, a copy, or on a machine without the compiler.
std::optional<std::string> builder() {
  const std::vector<std::string> record = lines_of(root() / "builder.txt");
  std::error_code error;
  const bool usable = record.size() == 4 && fs::equivalent(record[0], root(), error) &&
                      std::ranges::all_of(record, [](auto& path) { return fs::exists(path); }) &&
                      access(root().c_str(), W_OK) == 0 &&
                      std::getenv("WAVEFUZZ_NO_BUILD") == nullptr;
  return usable ? std::optional(record[1]) : std::nullopt;
}

}  // namespace

std::string name_of(Platform platform) {
  return platform == Platform::emulator ? "emulator" : platform == Platform::amd ? "amd" : "nvidia";
}

fs::path own_executable() {
  static const fs::path path = fs::read_symlink("/proc/self/exe");
  return path;
}

fs::path library_folder(Platform platform) { return root() / "lib/wavefuzz" / name_of(platform); }
fs::path source_folder() { return root() / "share/wavefuzz/source"; }
fs::path overlay_folder(const std::string& target) {
  return root() / "share/wavefuzz/defects" / target;
}

std::vector<std::string> build_record(Platform platform, const std::string& name) {
  return lines_of(library_folder(platform) / (name + ".txt"));
}

std::string why_unsupported(Platform platform) {
  const std::vector<std::string> reason = build_record(platform, "unsupported");
  if (!reason.empty()) return reason.front();
  const bool present = builder() || fs::exists(library_folder(platform) / "worker");
  return present ? "" : fmt::format("{} has no worker", library_folder(platform).string());
}

void build(Platform platform, const std::vector<std::string>& parts) {
  static std::mutex mutex;
  static std::set<std::string> current;
  const std::optional<std::string> cmake = builder();
  if (!cmake) return;

  const std::scoped_lock one_thread(mutex);
  std::set<std::string> wanted{name_of(platform) + "-worker"};
  for (std::string part : parts) {
    std::ranges::replace(part, '@', '.');  // CMake's names cannot hold it.
    wanted.insert(name_of(platform) + "-" + part);
  }
  if (std::ranges::includes(current, wanted)) return;

  const Descriptor one_process(open((root() / "builder.txt").c_str(), O_RDWR | O_CLOEXEC));
  while (flock(one_process.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    wait_for_input({});
  const bool is_first = std::ranges::any_of(parts, [&](const std::string& part) {
    return part.starts_with("kernels-") &&
           !fs::exists(library_folder(platform) / "kernels" / (part.substr(8) + ".so"));
  });
  if (is_first || !fs::exists(library_folder(platform) / "worker")) {
    fmt::print(stderr, "building for the {} device; this happens once\n", name_of(platform));
  }
  Command command{{*cmake, "--build", root().string(), "--target"}};
  command.words.insert(command.words.end(), wanted.begin(), wanted.end());
  const Finished finished = run_command(command, 3600);
  if (finished.exit_code != 0)
    throw machine_error("{} failed:\n{}", command.text(), finished.output);
  current.merge(wanted);
}

}  // namespace wavefuzz
