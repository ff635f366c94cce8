#include "fuzz/repro/issue.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "fuzz/repro/markdown.hpp"
#include "fuzz/targets/targets.hpp"

namespace wavefuzz {
namespace {

/// GitHub takes 65,536 characters in an issue.
constexpr std::size_t most_pasted = 48'000;

bool is_bundled(const std::string& target) {
  return std::ranges::count(bundled_targets(), target, &Bundled::name) != 0;
}

std::string what_it_does(const FailureKind& kind) {
  static const std::map<FailureKind, std::string> phrases{
      {FailureKind::mismatch, "gives a wrong result"},
      {FailureKind::imprecise, "loses precision"},
      {FailureKind::out_of_bounds, "accesses memory out of bounds"},
      {FailureKind::fault, "faults on the device"},
      {FailureKind::crash, "crashes"},
      {FailureKind::hang, "does not end"},
      {FailureKind::exception, "raises an error"},
      {FailureKind::allocation, "allocates the wrong amount"},
      {FailureKind::shape, "returns the wrong shape"},
      {FailureKind::launch_error, "fails to launch"},
      {FailureKind::launch_geometry, "launches an invalid grid"}};
  const auto found = phrases.find(kind);
  return found != phrases.end() ? found->second : fmt::format("fails ({})", kind);
}

std::string expected_and_actual(const Failure& failure) {
  const Difference& d = failure.difference;
  if (d.count == 0)
    return "Expected: the call ends, with a right result.\n\nActual:\n\n" + fenced(failure.message);
  const std::string element = fmt::format("{}[{}]", failure.tensor, fmt::join(d.coordinate, ", "));
  return fenced(fmt::format(
      "expected  {0} = {1}\nactual    {0} = {2}\nwrong     {3} of {4} compared", element,
      d.expected, d.actual, count_text(d.count), counted(d.compared, "element")));
}

std::string source_section(const Finding& finding) {
  const auto [file, line] = place_of(finding);
  if (file.empty()) return "";
  const std::vector<std::string> lines = source_lines(finding.target, file);
  return fmt::format("## Source\n\n{}, line {}\n\n{}", markdown_text(file.string()), line,
                     line - 1 < lines.size() ? fenced(lines[line - 1]) + '\n' : "");
}

std::string reproducer_section(const Finding& finding, const fs::path& file) {
  const Reproducer& r = finding.reproducer;
  const std::string name = file.filename(), text = read_file(file, 1 << 30);
  return fmt::format(
      "## Reproducer\n\n{}\n\n{}\n{}\n",
      r.verified ? "It was seen to fail." : "It was not seen to fail: " + markdown_text(r.note),
      fenced(reproducer_command(name, r), "sh"),
      text.size() > most_pasted ? fmt::format("{} is too long to paste, and is attached.\n", name)
                                : fenced(text, file.extension() == ".py" ? "python" : "cpp"));
}

std::string environment_section(const Finding& finding) {
  std::string text = "## Environment\n\n";
  for (const char* field : {"device", "driver", "runtime", "compiler", "flags"}) {
    const Json value =
        finding.environment.is_object() ? finding.environment.value(field, Json()) : Json();
    const std::string words = value.is_string() ? value.get<std::string>() : dump(value);
    if (!value.is_null() && !words.empty())
      text += fmt::format("- {}: {}\n", field, markdown_text(words));
  }
  return text;
}

}  // namespace

std::string headline(const std::string& target, const Minimization& m) {
  std::string name = target;
  if (!is_bundled(target)) {
    const auto [file, symbol] = split_user_target(target);
    name = symbol.empty() ? file.filename().string() : symbol;
  }
  if (m.failure.kind == FailureKind::none) return name;
  return fmt::format("{} {}{}", name, what_it_does(m.failure.kind),
                     m.condition.empty() ? "" : " when " + m.condition);
}

Place place_of(const Finding& finding) {
  for (const Failure* failure : {&finding.minimization.failure, &finding.diagnosis}) {
    const std::size_t colon = failure->location.rfind(':');
    if (colon == std::string::npos) continue;
    const auto line =
        static_cast<unsigned>(std::strtoul(&failure->location[colon + 1], nullptr, 10));
    if (line > 0) return {failure->location.substr(0, colon), line};
  }
  return {};
}

std::vector<std::string> source_lines(const std::string& target, const fs::path& file) {
  std::vector<fs::path> folders{overlay_folder(target), source_folder()};
  if (!is_bundled(target)) {
    // A compiler may have named the file from any folder above it.
    folders.clear();
    for (fs::path above = fs::absolute(split_user_target(target).first); above.has_relative_path();)
      folders.push_back(above = above.parent_path());
    folders.emplace_back(".");
  }
  std::vector<std::string> lines;
  for (const fs::path& folder : folders) {
    std::error_code unreadable;
    if (!fs::is_regular_file(folder / file, unreadable)) continue;
    try {
      std::istringstream text(read_text(folder / file));
      for (std::string line; std::getline(text, line);)
        lines.push_back(line.substr(0, std::min<std::size_t>(line.find('\r'), 200)));
      break;
    } catch (const Error&) {
      continue;  // A report goes without the source that it cannot read.
    }
  }
  return lines;
}

std::string without_folder(std::string text, const std::string& target) {
  if (is_bundled(target)) return text;
  const std::string folder = fs::absolute(split_user_target(target).first).parent_path() / "";
  for (std::size_t at = 0; folder.size() > 1 && (at = text.find(folder, at)) != std::string::npos;)
    text.erase(at, folder.size());
  return text;
}

void write_issue(const Finding& finding, const fs::path& reproducer) {
  Finding shown = finding;
  Minimization& m = shown.minimization;
  m.failure.message = without_folder(m.failure.message, finding.target);
  // A maintainer has no operator in which to follow this advice.
  m.precondition.clear();
  std::erase_if(m.failure.notes,
                [](const std::string& note) { return note.starts_with("if that is meant"); });
  const std::string diagnosis =
      finding.diagnosis.kind == FailureKind::none
          ? ""
          : "## On an emulator, with all its checks\n\n" + fenced(finding.diagnosis.message) + '\n';
  const std::string summary =
      fmt::format("# {}\n\n## When it fails\n\n{}\n## Expected and actual\n\n{}\n{}{}",
                  markdown_text(headline(finding.target, m)), fenced(describe(m)),
                  expected_and_actual(m.failure), diagnosis, source_section(shown));
  const std::string version = finding.recorded("version");
  write_file(reproducer.parent_path() / "issue.md",
             without_folder(summary, finding.target) + reproducer_section(finding, reproducer) +
                 environment_section(finding) +
                 fmt::format("\nA fuzzer, wavefuzz {}, found this and wrote this report.\n",
                             markdown_text(version.empty() ? WAVEFUZZ_VERSION : version)));
}

}  // namespace wavefuzz
