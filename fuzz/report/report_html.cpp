// The fields of page.mustache.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "fuzz/report/report.hpp"
#include "fuzz/repro/issue.hpp"

namespace wavefuzz {
namespace {

constexpr std::uintmax_t most_script_bytes = 8 << 10;

void add_picture(Json& pictures, const Failure& failure, std::string_view which) {
  const Difference& d = failure.difference;
  if (d.picture.empty() || d.picture_columns <= 0) return;
  Json marks = Json::array();
  for (std::size_t y = 0; y < d.picture.size(); ++y) {
    for (std::uint64_t bits = d.picture[y]; bits != 0;) {
      const int x = std::countr_zero(bits), width = std::countr_one(bits >> x);
      marks.push_back({{"x", x}, {"y", y}, {"width", width}});
      bits = bits >> (x + width) << (x + width);
    }
  }
  pictures.push_back({{"columns", d.picture_columns},
                      {"rows", d.picture.size()},
                      {"marks", marks},
                      {"tensor", failure.tensor},
                      {"shape", fmt::format("{}", fmt::join(d.shape, " × "))},
                      {"which", which}});
}

Json finding_fields(const Summary& s, const Finding& f) {
  const Minimization& m = f.minimization;
  Json fields{{"headline", headline(f.target, m)},
              {"description", describe(m)},
              {"commands", fmt::format("{}", fmt::join(next_commands(f), "\n"))},
              {"minimized", case_text(m.minimized)},
              {"passing", m.nearest_passing.is_null() ? "" : case_text(m.nearest_passing)},
              {"environment", dump(f.environment, 2)}};
  const auto tag = [&](bool applies, const std::string& text, const char* style = "") {
    if (applies) fields["tags"].push_back({{"text", text}, {"style", style}});
  };
  tag(true, f.kind.word(), "bad");
  tag(s.new_findings.contains(f.id()), "new", "bad");
  tag(f.known, "known");
  tag(f.flaky(), "flaky");
  tag(f.stage == Finding::Stage::found, "not yet minimized");
  tag(true, counted(f.hits, "hit"));

  const auto fact = [&](const char* label, const std::string& text) {
    fields["facts"].push_back({{"label", label}, {"text", text}});
  };
  fact("Target", f.target);
  fact("On the emulator", f.diagnosis.message);
  if (f.attempts > 0)
    fact("Reproduced", fmt::format("in {} of {} fresh processes", f.reproduced, f.attempts));
  fact("Only on", f.only_on);
  const std::string doubt = f.reproducer.note.empty() ? "not yet written" : f.reproducer.note;
  fact("Reproducer", f.reproducer.verified ? "seen to fail" : "unverified: " + doubt);
  if (fs::exists(f.folder / "issue.md")) fact("Bug report", f.folder / "issue.md");
  if (const auto [file, line] = place_of(f); !file.empty())
    fields["source"] = source_fields(f.target, file, {{line, ""}});
  const fs::path script = reproducer_file(f.folder);
  if (std::error_code missing; fs::file_size(script, missing) <= most_script_bytes)
    fields["script"] = read_file(script);
  add_picture(fields["pictures"], f.failure, "as found");
  add_picture(fields["pictures"], m.failure, "minimized");
  return fields;
}

/// A list that is folded if it is long.
Json list_fields(const std::string& heading, const std::vector<std::string>& lines) {
  if (lines.empty()) return nullptr;
  return {{"heading", heading}, {"lines", lines}, {"open", lines.size() <= 5 ? "open" : ""}};
}

/// The first items, and then a group that is folded.
Json groups_of(const Json& items, const char* field, std::string_view noun) {
  const auto split = items.begin() + static_cast<std::ptrdiff_t>(in_sight(items.size()));
  Json groups = Json::array();
  if (!items.empty()) groups.push_back({{field, Json(items.begin(), split)}});
  if (split != items.end()) {
    groups.push_back({{field, Json(split, items.end())},
                      {"fold", counted(items.end() - split, fmt::format("more {}", noun))}});
  }
  return groups;
}

Json lists_of(const Summary& s) {
  Json lists = Json::array();
  const auto add = [&](const char* title, const std::string& heading,
                       const std::vector<std::string>& lines) {
    if (!lines.empty()) lists.emplace_back(list_fields(heading, lines))["title"] = title;
  };
  const auto closed = [&](const char* title, const char* meaning, const std::vector<Finding>& all) {
    std::vector<std::string> lines;
    lines.reserve(all.size());
    for (const Finding& f : all)
      lines.push_back(headline(f.target, f.minimization) + ": " + next_commands(f).front());
    add(title, fmt::format("{} {}", counted(all.size(), "finding"), meaning), lines);
  };
  closed("Fixed", "that the latest build passes", s.fixed);
  closed("Fixed, or not met again", "that only the earlier campaign had. Replay one to be sure.",
         s.gone);
  std::vector<std::string> unchecked = s.outcome.warnings;
  unchecked.insert(unchecked.end(), s.outcome.notes.begin(), s.outcome.notes.end());
  add("What went unchecked", counted(unchecked.size(), "remark"), unchecked);
  return lists;
}

}  // namespace

std::string report_html(const Summary& s) {
  std::vector<std::string> problems, nodes;
  problems.reserve(s.outcome.problems.size());
  for (const Problem& problem : s.outcome.problems) problems.push_back(problem.text);
  nodes.reserve(s.nodes.size());
  for (const Progress& node : s.nodes) {
    nodes.push_back(fmt::format("{}: {}, {}, {}", node.node, node.device,
                                duration_text(node.seconds), state_of(node)));
  }
  Json findings = Json::array(), rows = Json::array(), targets = Json::array();
  for (const Finding& finding : s.findings) {
    findings.push_back(finding_fields(s, finding));
    findings.back().update({{"number", findings.size() - 1},
                            {"open", !finding.known && s.outcome.failures <= 3 ? "open" : ""}});
  }
  for (const TargetRow& row : target_rows(s)) {
    const auto first = std::ranges::find(s.findings, row.name, &Finding::target);
    targets.push_back(tested_fields(s, row.name, s.targets.at(row.name)));
    targets.back().update({{"number", rows.size()}, {"open", s.targets.size() == 1 ? "open" : ""}});
    rows.push_back({{"number", rows.size()},
                    {"shown", row.shown},
                    {"outcome", row.outcome},
                    {"style", row.outcome == "passed" ? "good" : "bad"},
                    {"checked", row.checked},
                    {"skipped", row.skipped},
                    {"boundaries", row.boundaries},
                    {"found", row.findings},
                    {"first", first - s.findings.begin()}});
  }
  Json page{{"date", date_of(s)},
            {"title", title_of(s)},
            {"style", s.outcome.status() == nothing_found ? "good" : "bad"},
            {"totals", totals_of(s)},
            {"problems", list_fields(counted(problems.size(), "problem"), problems)},
            {"tables", groups_of(rows, "rows", "target")},
            {"has_findings", !findings.empty()},
            {"finding_groups", groups_of(findings, "findings", "finding")},
            {"lists", lists_of(s)},
            {"target_groups", groups_of(targets, "targets", "target")}};
  if (nodes.size() == 1) page["node"] = nodes.front();
  if (nodes.size() > 1) page["nodes"] = list_fields(counted(nodes.size(), "node"), nodes);
  return render("page", page);
}

}  // namespace wavefuzz
