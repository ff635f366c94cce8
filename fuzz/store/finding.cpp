#include "fuzz/store/finding.hpp"

#include <algorithm>
#include "fuzz/base/screen.hpp"
#include "fuzz/targets/user_module.hpp"

namespace wavefuzz {
namespace {

/// As operator.py, it would hide a standard module from the reproducer beside it.
constexpr const char* draft_file = "draft.py";

}  // namespace

void check_store_format(const Json& json) {
  if (!json.is_object() || !json.value("format", Json()).is_number())
    throw input_error("field \"format\" is missing");
  if (json["format"] != store_format) {
    throw NewerFormat(
        fmt::format("field \"format\" is {}; this wavefuzz reads format {}, so upgrade it",
                    excerpt(json["format"]), store_format));
  }
}

fs::path reproducer_file(const fs::path& folder) {
  return folder / (fs::exists(folder / "test_repro.py") ? "test_repro.py" : "repro.hip");
}

std::string reproducer_command(const fs::path& file, const Reproducer& reproducer) {
  if (file.extension() == ".py") return Command{{"pytest", file}}.text();
  Command command{reproducer.build};
  if (command.words.empty()) command.words = {"hipcc", "-O2", "repro.hip", "-o", "repro"};
  std::ranges::replace(command.words, std::string("repro.hip"), file.string());
  return command.text() + " && ./repro";
}

Finding load_finding(const fs::path& folder) {
  const fs::path file = folder / "finding.json";
  const Json json = read_json(file);
  Finding finding = about(file, [&] {
    check_store_format(json);
    Finding read = json;
    if (read.target.empty() || read.kind == FailureKind::none ||
        !read.minimization.minimized.is_object()) {
      throw input_error(
          "field \"target\", \"kind\" or \"minimization\" is missing; replay its case.json "
          "instead");
    }
    if (Json& smallest = read.minimization.cause.smallest;
        smallest.is_null() && read.stage != Finding::Stage::found && read.reproduced > 0) {
      smallest = read.minimization.minimized.at("calls").back();  // Older files lack it.
    }
    return read;
  });
  finding.folder = folder;
  if (fs::exists(folder / draft_file)) finding.draft = read_file(folder / draft_file);
  finding.known = is_marked_known(finding);
  return finding;
}

std::string Finding::recorded(const char* field) const {
  return environment.is_object() ? environment.value(field, "") : "";
}

Checking Finding::with_own_checkers(Checking checking) const {
  checking.all_checkers = checking.all_checkers || needs_all_checkers(kind);
  std::erase_if(checking.ignored, [&](const std::string& entry) {
    return entry == kind.word() || minimization.failure.message.find(entry) != std::string::npos;
  });
  if (!environment.is_object()) return checking;
  checking.all_checkers = checking.all_checkers || environment.value("all_checkers", false);
  checking.guard_pages = checking.guard_pages || environment.value("guard_pages", false);
  return checking;
}

bool is_marked_known(const Finding& finding) { return fs::exists(finding.folder / "known"); }

void create_finding(const Finding& finding, const Json& c) {
  make_directories(finding.folder.parent_path());
  const Scratch scratch(finding.folder.parent_path());
  Finding draft = finding;
  draft.folder = scratch.path() / "finding";
  make_directories(draft.folder);
  write_file(draft.folder / "case.json", case_text(c));
  if (!finding.draft.empty()) write_file(draft.folder / draft_file, finding.draft);
  save_finding(draft);
  fs::rename(draft.folder, finding.folder);
}

void save_finding(const Finding& finding) {
  const Minimization& m = finding.minimization;
  write_file(finding.folder / "minimized.json", case_text(m.minimized));
  if (!m.nearest_passing.is_null())
    write_file(finding.folder / "passing.json", case_text(m.nearest_passing));
  write_file(finding.folder / "finding.json", dump(finding, 2) + '\n');
}

std::vector<Json> passing_cases(const Finding& finding) {
  const fs::path file = finding.folder / "passed.json";
  std::vector<Json> cases;
  if (fs::exists(file)) {
    const Json json = read_json(file);
    cases = about(file, [&] { return json.get<std::vector<Json>>(); });
  }
  if (const Json& nearest = finding.minimization.nearest_passing; !nearest.is_null())
    cases.insert(cases.begin(), nearest);
  return cases;
}

void save_passing_cases(const Finding& finding, const std::vector<Json>& cases) {
  std::string text;
  for (const Json& c : cases) text += (text.empty() ? "\n" : ",\n") + dump(c);
  write_file(finding.folder / "passed.json", "[" + text + "\n]\n");
}

std::vector<std::string> next_commands(const Finding& finding) {
  const std::string folder = finding.folder;
  std::vector<std::string> commands{Command{{"wavefuzz", "replay", folder}}.text()};
  if (finding.stage == Finding::Stage::found)
    commands.push_back(Command{{"wavefuzz", "minimize", folder}}.text());
  if (finding.kind == FailureKind::hang) return commands;
  const bool has_reproducer = finding.reproducer.verified;
  commands.push_back(has_reproducer
                         ? reproducer_command(reproducer_file(finding.folder), finding.reproducer)
                         : Command{{"wavefuzz", "repro", folder, "--out", folder}}.text());
  return commands;
}

std::string describe(const Finding& f) {
  std::string text = fmt::format("{}: {}{}{}\n", printable(f.target), printable(f.kind.word()),
                                 f.flaky() ? " (flaky)" : "", f.known ? " (known)" : "");
  text += describe(f.minimization);
  const auto line = [&](std::string_view label, const std::string& value) {
    text += labelled(label, value);
  };
  if (f.passed_before) line("new", "this case passed when a known finding like it was seen");
  if (f.diagnosis.kind != FailureKind::none) line("emulator", f.diagnosis.message);
  if (f.flaky())
    line("repeats", fmt::format("in {} of {} fresh processes", f.reproduced, f.attempts));
  if (!f.only_on.empty())
    line("only on", f.only_on + "; another GPU passes it, so suspect the hardware");
  if (f.stage == Finding::Stage::complete && !f.reproducer.verified)
    line("repro", "unverified: " + f.reproducer.note);
  for (const std::string& command : next_commands(f)) line("next", command);
  return text;
}

std::string hits_line(const Finding& f) {
  return fmt::format("  {}  {}{}\n", f.folder.string(), counted(f.hits, "hit"),
                     f.known ? ", known" : "");
}

Json brief(const Finding& f) {
  return {{"target", f.target},
          {"kind", f.kind},
          {"path", fs::absolute(f.folder).lexically_normal().string()},
          {"hits", f.hits},
          {"flaky", f.flaky()},
          {"found_after", f.found_after},
          {"reproducer_verified", f.reproducer.verified}};
}

}  // namespace wavefuzz
