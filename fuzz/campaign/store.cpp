#include "fuzz/campaign/store.hpp"

#include <algorithm>

namespace wavefuzz {

template <class Load>
auto Store::unless_damaged(const fs::path& path, Load load) const
    -> std::optional<decltype(load())> {
  try {
    if (fs::exists(path)) return load();
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    if (fs::exists(path)) on_damage_(path, error.what());
  }
  return std::nullopt;
}

Store::Store(fs::path root, bool create, OnDamage on_damage)
    : root_(std::move(root)), on_damage_(std::move(on_damage)) {
  const fs::path marker = root_ / "campaign.json";
  if (!create && !fs::exists(root_)) throw input_error("{} does not exist", root_.string());
  // A run prunes and sets aside what it finds in these folders, so they must be its own.
  const bool has_others = fs::exists(root_ / "corpus") || fs::exists(findings_folder());
  if (!fs::exists(marker) && !fs::exists(root_ / "progress") && (!create || has_others)) {
    throw input_error("{} is not a campaign; {}", root_.string(),
                      create
                          ? "its corpus or findings folder is in the way, so choose another --out"
                          : "give the --out directory of a run");
  }
  if (create) make_directories(root_ / "progress");
  const auto check = [&] {
    const Json json = read_json(marker);
    about(marker, [&] { check_store_format(json); });
    return true;
  };
  if (!unless_damaged(marker, check) && create)
    write_file(marker, dump({{"format", store_format}}) + '\n');
}

std::optional<Finding> Store::finding(const fs::path& folder) const {
  if (!fs::is_directory(folder)) return std::nullopt;
  return unless_damaged(folder, [&] { return load_finding(folder); });
}

std::vector<Finding> Store::findings() const {
  std::vector<Finding> all;
  for (const fs::path& folder : list_directory(findings_folder())) {
    if (std::optional<Finding> read = finding(folder)) all.push_back(std::move(*read));
  }
  return all;
}

Progress Store::progress(const std::string& node) const {
  const fs::path file = root_ / "progress" / (node + ".json");
  const auto load = [&] {
    const Json json = read_json(file);
    return about(file, [&] {
      check_store_format(json);
      return progress_from_json(json);
    });
  };
  Progress read = unless_damaged(file, load).value_or(Progress{});
  read.node = node;
  return read;
}

std::vector<Progress> Store::all_progress() const {
  std::vector<Progress> all;
  for (const fs::path& file : list_directory(root_ / "progress")) {
    if (file.extension() == ".json") all.push_back(progress(file.stem()));
  }
  return all;
}

void Store::save(const Progress& progress) const {
  write_file(root_ / "progress" / (progress.node + ".json"), dump(progress) + '\n');
}

std::vector<Unfinished> Store::unfinished() const {
  std::vector<Unfinished> all;
  for (const fs::path& file : list_directory(root_ / "unfinished")) {
    const auto load = [&] {
      const Json c = read_json(file);
      return about(file, [&] { return Unfinished{file, c.at("note"), c}; });
    };
    if (std::optional<Unfinished> read = unless_damaged(file, load))
      all.push_back(std::move(*read));
  }
  return all;
}

fs::path Store::save_unfinished(const std::string& target, Json c) const {
  c["note"] = target;
  fs::path file = root_ / "unfinished" /
                  fmt::format("{}-{:06x}.json", slug_of(target), hash_text(dump(c)) >> 40);
  make_directories(file.parent_path());
  write_file(file, case_text(c));
  return file;
}

fs::path move_to_damaged(const fs::path& root, const fs::path& path) {
  make_directories(root / "damaged");
  fs::path place = root / "damaged" / path.filename();
  for (int n = 2; fs::exists(place); ++n)
    place = root / "damaged" / fmt::format("{}-{}", n, path.filename().string());
  std::error_code error;
  fs::rename(path, place, error);
  if (error && fs::exists(path))
    throw machine_error("cannot move {}: {}", path.string(), error.message());
  return place;
}

}  // namespace wavefuzz
