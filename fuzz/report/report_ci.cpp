// The reports for a CI service: SARIF, and a summary in Markdown.
#include <algorithm>
#include <span>

#include "fuzz/base/random.hpp"
#include "fuzz/report/report.hpp"
#include "fuzz/repro/issue.hpp"
#include "fuzz/repro/markdown.hpp"

namespace wavefuzz {
namespace {

/// A file under the present folder is relative to it, which is how a service finds it in a
/// checkout.
std::string uri_of(const fs::path& file) {
  const fs::path near = file.is_absolute() ? file.lexically_relative(fs::current_path()) : file;
  const bool is_inside = !near.empty() && *near.begin() != "..";
  std::string uri = is_inside ? "" : "file://";
  for (const unsigned char c :
       (is_inside ? near : fs::absolute(file)).lexically_normal().string()) {
    const bool is_plain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
    uri += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

/// A result needs a place, so a failure with no line of its own is put at its target's definition.
Json location_of(const Finding& f) {
  Place place = place_of(f);
  const auto bundled = std::ranges::find(bundled_targets(), f.target, &Bundled::name);
  if (place.file.empty() && bundled != bundled_targets().end()) {
    place = {fmt::format("fuzz/drivers/{}.cpp", bundled->operator_name), 1};
  } else if (place.file.empty()) {
    const auto [file, variant] = split_user_target(f.target);
    const std::string name = variant.substr(0, variant.find('@'));
    const std::vector<std::string> lines = source_lines(f.target, fs::absolute(file));
    const auto found = std::ranges::find_if(lines, [&](const std::string& line) {
      return line.starts_with("def " + name + "(") ||
             (line.starts_with("WAVEFUZZ_TARGET") && line.find(name + ",") != std::string::npos);
    });
    place = {file, found == lines.end() ? 1 : static_cast<unsigned>(found - lines.begin()) + 1};
  }
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri_of(place.file)}}},
            {"region", {{"startLine", place.line}}}}}};
}

/// SARIF reads a pair of square brackets as a link.
Json message_of(std::string_view text) {
  std::string plain;
  for (const char c : printable(text)) {
    if (c == '[' || c == ']') plain += '\\';
    plain += c;
  }
  return {{"text", plain}};
}

Json result_of(const Summary& s, const Finding& f) {
  const std::string identity =
      short_name(s, f.target) + f.kind.word() + f.minimization.cause.options.dump() + f.apart;
  Json result{
      {"ruleId", f.kind},
      {"level", f.known ? "note" : "error"},
      {"message", message_of(headline(f.target, f.minimization) + "\n" + describe(f.minimization))},
      {"locations", Json::array({location_of(f)})},
      {"partialFingerprints", {{"wavefuzz/v1", fmt::format("{:016x}", hash_text(identity))}}},
      {"properties", {{"target", f.target}, {"finding", f.id()}}}};
  if (f.known) result["suppressions"].push_back({{"kind", "external"}});
  if (!s.earlier.empty())
    result["baselineState"] = s.new_findings.contains(f.id()) ? "new" : "unchanged";
  return result;
}

std::string folded(const std::string& title, const std::string& body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n\n", escaped(title), body);
}

std::string table_of(std::span<const TargetRow> rows) {
  std::string text =
      "| target | outcome | checked | skipped | reached | findings |\n|---|---|--:|---|---|---|\n";
  for (const TargetRow& row : rows) {
    for (const std::string& cell :
         {row.shown, row.outcome, row.checked, row.skipped, row.boundaries, row.findings})
      text += "| " + markdown_text(cell) + " ";
    text += "|\n";
  }
  return text;
}

}  // namespace

Json report_sarif(const Summary& s) {
  Json results = Json::array(), rules = Json::array(), notifications = Json::array();
  std::set<FailureKind> kinds;
  for (const Finding& f : s.findings) {
    results.push_back(result_of(s, f));
    if (kinds.insert(f.kind).second)
      rules.push_back(
          {{"id", f.kind}, {"shortDescription", message_of("GPU kernel: " + f.kind.word())}});
  }
  for (const Problem& problem : s.outcome.problems)
    notifications.push_back({{"level", "error"}, {"message", message_of(problem.text)}});
  for (const std::string& warning : s.outcome.warnings)
    notifications.push_back({{"level", "warning"}, {"message", message_of(warning)}});
  const Json invocation{{"executionSuccessful", s.outcome.problems.empty()},
                        {"exitCode", s.outcome.status()},
                        {"toolExecutionNotifications", notifications}};
  const Json run{
      {"tool",
       {{"driver", {{"name", "wavefuzz"}, {"version", WAVEFUZZ_VERSION}, {"rules", rules}}}}},
      {"invocations", Json::array({invocation})},
      {"results", results}};
  return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Json::array({run})}};
}

std::string report_markdown(const Summary& s) {
  // GitHub takes 1 MiB for the summary of a step.
  constexpr std::size_t most_findings = 50, most_warnings = 200;
  std::string text = fmt::format("## wavefuzz: {}\n\n{}. {}\n\n", title_of(s), date_of(s),
                                 markdown_text(totals_of(s)));
  for (const Problem& problem : s.outcome.problems)
    text += fmt::format("**Not checked:** {}\n\n", markdown_text(problem.text));
  const std::vector<TargetRow> rows = target_rows(s);
  const std::size_t open = in_sight(rows.size());
  if (open > 0) text += table_of(std::span(rows).first(open)) + '\n';
  if (open < rows.size())
    text +=
        folded(counted(rows.size() - open, "more target"), table_of(std::span(rows).subspan(open)));
  for (const Finding& f : std::span(s.findings).first(std::min(s.findings.size(), most_findings))) {
    std::string title = headline(f.target, f.minimization) + (f.known ? " (known)" : "");
    std::ranges::replace(title, '\n', ' ');
    text += folded(title, fenced(describe(f).substr(0, 8000)));
  }
  if (s.findings.size() > most_findings)
    text += fmt::format("report.html has {} more.\n\n", s.findings.size() - most_findings);
  const std::vector<std::string>& warnings = s.outcome.warnings;
  std::string list;
  for (const std::string& warning :
       std::span(warnings).first(std::min(warnings.size(), most_warnings)))
    list += fmt::format("- {}\n", markdown_text(warning));
  return list.empty() ? text : text + folded(counted(warnings.size(), "warning"), list);
}

}  // namespace wavefuzz
