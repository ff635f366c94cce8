#include "fuzz/campaign/relocate.hpp"

#include <algorithm>

#include "fuzz/campaign/targets.hpp"

namespace wavefuzz {
namespace {

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

fs::path joined(fs::path::iterator first, const fs::path::iterator& last) {
  fs::path path;
  for (; first != last; ++first) path /= *first;
  return path;
}

std::optional<fs::path> with_longest_ending(const fs::path& file,
                                            const std::vector<fs::path>& folders) {
  for (auto start = std::next(file.begin()); start != file.end(); ++start) {
    const fs::path ending = joined(start, file.end());
    for (const fs::path& folder : folders) {
      for (fs::path base = fs::absolute(folder).lexically_normal(); base.has_relative_path();
           base = base.parent_path()) {
        if (is_there(base / ending)) return base / ending;
      }
    }
  }
  return std::nullopt;
}

std::optional<fs::path> in_renamed_folder(const fs::path& file) {
  fs::path kept;
  auto gone = file.begin();
  for (; gone != file.end() && is_there(kept / *gone); ++gone) kept /= *gone;
  if (gone == file.end() || std::next(gone) == file.end()) return std::nullopt;
  const fs::path rest = joined(std::next(gone), file.end());
  std::vector<fs::path> found;
  std::error_code unreadable;
  for (const fs::path& sibling : fs::directory_iterator(kept, unreadable)) {
    if (is_there(sibling / rest)) found.push_back(sibling / rest);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

/// The name as from the root of its repository, or nothing outside any.
std::optional<fs::path> within_repository(const std::string& name) {
  for (fs::path folder = split_user_target(name).first.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (is_there(folder / ".git")) return fs::path(name).lexically_relative(folder);
  }
  return std::nullopt;
}

}  // namespace

std::string relocated(const std::string& name, const std::vector<fs::path>& folders) {
  const auto [file, symbol] = split_user_target(name);
  if (!file.is_absolute() || symbol.empty() || is_there(file)) return name;
  std::optional<fs::path> place = with_longest_ending(file, folders);
  if (!place) place = in_renamed_folder(file);
  return place ? place->string() + ":" + symbol : name;
}

std::optional<std::string> present_name(const std::string& stored,
                                        const std::vector<std::string>& present) {
  std::vector<fs::path> folders;
  for (const std::string& name : present) {
    if (name == stored) return name;
    if (fs::path(name).filename() == fs::path(stored).filename())
      folders.push_back(fs::path(name).parent_path());
  }
  if (folders.empty()) return std::nullopt;
  std::string name = relocated(stored, folders);
  return std::ranges::count(present, name) > 0 ? std::optional(std::move(name)) : std::nullopt;
}

std::optional<std::string> counterpart(const std::string& stored,
                                       const std::vector<std::string>& present) {
  if (std::optional<std::string> name = present_name(stored, present)) return name;
  const std::optional<fs::path> place = within_repository(stored);
  const auto same = std::ranges::find(present, place, within_repository);
  return place && same != present.end() ? std::optional(*same) : std::nullopt;
}

}  // namespace wavefuzz
