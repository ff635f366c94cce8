#include "fuzz/targets/caches.hpp"

#include <algorithm>
#include <csignal>

#include "fuzz/targets/compiler.hpp"

namespace wavefuzz {
namespace {

/// While it builds, a worker keeps a file in `building` that is named by its process id.
bool has_dead_builder(const fs::path& cache) {
  return std::ranges::any_of(list_directory(cache / "building"), [](const fs::path& mark) {
    const auto id = static_cast<pid_t>(std::strtol(mark.filename().c_str(), nullptr, 10));
    return kill(id, 0) != 0 && fs::exists(mark);
  });
}

fs::path generation(const fs::path& home, std::int64_t number) {
  return home / fmt::format("{:06}", number);
}

}  // namespace

void Caches::adopt(BuiltTarget& target) {
  const fs::path home = folder_ / target.slug();
  if (target.is_python()) {
    const std::vector<fs::path> caches = list_directory(home);
    for (const fs::path& cache : caches) {
      const bool is_latest = &cache == &caches.back();
      if (is_latest && list_directory(cache / "building").empty()) continue;
      if (is_latest) on_discard_(target);
      fs::remove_all(cache);
    }
  } else if (is_source(target.user_file)) {
    const fs::path copy = home / "module.so";
    const std::string module = read_file(target.modules.front(), std::size_t{1} << 32);
    make_directories(home);
    write_file(copy, module, false);
    target.modules.front() = copy;
  }
}

BuiltTarget Caches::cached(const BuiltTarget& target) {
  if (!target.is_python()) return target;
  const std::scoped_lock lock(mutex_);
  const fs::path home = folder_ / target.slug();
  const std::vector<fs::path> caches = list_directory(home);
  if (caches.empty()) return with_caches_in(target, generation(home, 1));
  if (!has_dead_builder(caches.back())) return with_caches_in(target, caches.back());
  on_discard_(target);
  const std::int64_t last = std::strtoll(caches.back().filename().c_str(), nullptr, 10);
  return with_caches_in(target, generation(home, last + 1));
}

BuiltTarget with_caches_in(BuiltTarget target, const fs::path& folder) {
  if (!target.is_python()) return target;
  make_directories(folder / "building");
  target.python["cache"] = folder.string();
  for (const std::string& variable : target.python["caches"].get<std::vector<std::string>>()) {
    make_directories(folder / variable);
    target.python["environment"][variable] = (folder / variable).string();
  }
  return target;
}

}  // namespace wavefuzz
