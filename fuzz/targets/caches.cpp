#include "fuzz/targets/caches.hpp"

#include <algorithm>
#include <csignal>

#include "fuzz/targets/compiler.hpp"
#include "fuzz/targets/user_module.hpp"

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

/// Triton names a build by a hash of all that went into it, and renames it into place once it is
/// whole. So campaigns and nodes can share those, even where a builder is killed.
BuiltTarget with_shared_builds(const BuiltTarget& target, const fs::path& folder) {
  const fs::path shared = cache_folder() / "triton";
  make_directories(shared);
  make_directories(folder);
  fs::create_directory_symlink(fs::absolute(shared), folder / "TRITON_CACHE_DIR");
  return with_caches_in(target, folder);
}

}  // namespace

void Caches::adopt(BuiltTarget& target) {
  const fs::path home = folder_ / target.slug();
  if (auto copy = target.code->copied_to(home)) target.code = std::move(copy);
  if (target.code->cache_variables().empty()) return;
  const std::vector<fs::path> caches = list_directory(home);
  for (const fs::path& cache : caches) {
    const bool is_latest = &cache == &caches.back();
    if (is_latest && list_directory(cache / "building").empty()) continue;
    if (is_latest) on_discard_(target);
    fs::remove_all(cache);
  }
}

BuiltTarget Caches::cached(const BuiltTarget& target) {
  if (target.code->cache_variables().empty()) return target;
  const std::scoped_lock lock(mutex_);
  const fs::path home = folder_ / target.slug();
  const std::vector<fs::path> caches = list_directory(home);
  if (caches.empty()) return with_shared_builds(target, generation(home, 1));
  if (!has_dead_builder(caches.back())) return with_caches_in(target, caches.back());
  on_discard_(target);
  const std::int64_t last = std::strtoll(caches.back().filename().c_str(), nullptr, 10);
  return with_shared_builds(target, generation(home, last + 1));
}

bool Caches::is_spoilt(const BuiltTarget& target) const {
  if (target.code->cache_variables().empty()) return false;
  const std::vector<fs::path> caches = list_directory(folder_ / target.slug());
  return !caches.empty() && has_dead_builder(caches.back());
}

BuiltTarget with_caches_in(BuiltTarget target, const fs::path& folder) {
  if (auto cached = target.code->with_caches_in(folder)) target.code = std::move(cached);
  return target;
}

}  // namespace wavefuzz
