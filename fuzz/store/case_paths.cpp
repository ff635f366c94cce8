#include "fuzz/store/case_paths.hpp"

#include <algorithm>
#include <regex>
#include <set>
#include <sstream>

#include "fuzz/targets/relocate.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

bool is_finding(const fs::path& folder) { return fs::exists(folder / "finding.json"); }

/// libFuzzer names its files by a hash, with no extension.
bool is_case_name(const fs::path& file) {
  static const std::regex name(
      R"(.*\.json|(crash|timeout|oom|leak|slow-unit|minimized-from)-.*|[0-9a-f]{40})",
      std::regex::icase);
  return std::regex_match(file.filename().native(), name);
}

StoredCase with_target(StoredCase stored) {
  const fs::path file = stored.file;
  const std::string target = stored.target;
  const std::string op = about(file, [&] { return operator_of(stored.c); });
  if (const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
      is_finding(folder)) {
    try {
      const Finding finding = load_finding(folder);
      stored.finding = folder;
      stored.record = finding;
      if (target.empty()) stored.target = relocated(finding.target, {folder, fs::current_path()});
      if (target.empty() && stored.target != finding.target) stored.moved_from = finding.target;
    } catch (const Error& error) {
      if (target.empty()) throw input_error("{}; or name the target with --target", error.what());
    }
  }
  if (!stored.target.empty()) return stored;
  if (std::ranges::count(bundled_targets(), op, &Bundled::operator_name) == 0) {
    throw input_error(
        "{}: field \"operator\" is {}, which is not bundled; see `wavefuzz list`, or pass --target "
        "with the file that defines it",
        file.string(), excerpt(op));
  }
  stored.target = op;
  stored.target_is_assumed = true;
  return stored;
}

StoredCase read_case(const fs::path& file, const std::string& target) {
  if (file.extension() == ".hip" || file.extension() == ".py") {
    throw input_error(
        "{} is source, not a case. A reproducer's first lines say how to run it, and a target goes "
        "after --target",
        file.string());
  }
  return with_target({file, read_json(file), target});
}

/// A turn's record has a case on each line.
void read_record(const fs::path& file, const std::string& target, std::vector<StoredCase>& cases) {
  constexpr std::size_t most_bytes = 1 << 30;
  std::istringstream lines(read_text(file, most_bytes));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    const fs::path place = fmt::format("{}:{}", file.string(), ++number);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    cases.push_back(with_target({place, about(place, [&] { return parse_json(line); }), target}));
  }
}

void collect(const fs::path& folder, const std::string& target, std::set<fs::path>& visited,
             std::vector<StoredCase>& cases) {
  if (!visited.insert(fs::canonical(folder)).second) return;
  if (is_finding(folder)) return cases.push_back(read_case(folder / "minimized.json", target));
  if (fs::exists(folder / "campaign.json")) {
    if (fs::exists(folder / "findings")) collect(folder / "findings", target, visited, cases);
    for (const fs::path& file : list_directory(folder / "unfinished")) {
      const std::string own =
          relocated(read_json(file).value("note", ""), {folder, fs::current_path()});
      cases.push_back(read_case(file, target.empty() ? own : target));
    }
    return;
  }
  for (const fs::path& entry : list_directory(folder)) {
    if (fs::is_directory(entry)) {
      collect(entry, target, visited, cases);
    } else if (entry.extension() == ".jsonl") {
      read_record(entry, target, cases);
    } else if (is_case_name(entry)) {
      cases.push_back(read_case(entry, target));
    }
  }
}

}  // namespace

std::vector<StoredCase> read_stored(const fs::path& path, const std::string& target) {
  std::error_code error;
  if (path.filename() == "finding.json")
    return {read_case(path.parent_path() / "minimized.json", target)};
  std::set<fs::path> visited;
  std::vector<StoredCase> cases;
  if (fs::is_directory(path, error)) {
    collect(path, target, visited, cases);
  } else if (path.extension() == ".jsonl") {
    read_record(path, target, cases);
  } else {
    cases.push_back(read_case(path, target));
  }
  if (cases.empty()) {
    throw input_error("{} holds no case; give .json files, findings or libFuzzer artifacts",
                      path.string());
  }
  return cases;
}

void validate(const BuiltTarget& target, const std::vector<StoredCase*>& cases) {
  Validate request;
  for (const StoredCase* stored : cases) request.cases.push_back(stored->c);
  const Validate::Result valid = ask({target.platform}, target, std::move(request));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (!valid.errors[i].empty())
      throw input_error("{}: {}", cases[i]->file.string(), valid.errors[i]);
    cases[i]->c = parse_json(valid.texts[i]);
  }
}

}  // namespace wavefuzz
