// The verbs that read a campaign: status and report.
#include "fuzz/base/screen.hpp"
#include "fuzz/cli/common.hpp"
#include "fuzz/report/report.hpp"

namespace wavefuzz {
namespace {

int conclude(const Options& options, const Summary& s) {
  for (const std::string& why : s.damage) say(options, fmt::format("damaged: {}\n", why));
  say(options, fmt::format("{} in {}; {}, {} known, {} fixed\n", counts_text(s.counts),
                           duration_text(s.seconds), counted(s.outcome.failures, "finding"),
                           s.findings.size() - s.outcome.failures, s.fixed.size()));
  if (!s.earlier.empty()) {
    say(options, fmt::format("since {}: {} new, {} fixed or not met again\n", s.earlier.string(),
                             s.new_findings.size(), s.gone.size()));
  }
  return end_verb(options, report_json(s), s.outcome);
}

}  // namespace

int status_verb(const Options& options) {
  const Summary s = summarize(options.operands.front());
  std::string text;
  for (const Progress& node : s.nodes) {
    text += fmt::format("{}: {}, {}\n", node.node, node.device, state_of(node));
  }
  std::vector<Screen::Row> rows;
  rows.reserve(s.targets.size());
  for (const auto& [name, t] : s.targets) {
    rows.push_back({name, t.counts.cases(), t.seconds, t.features,
                    s.seconds - (t.history.empty() ? 0 : t.history.back()[0]),
                    s.findings_of(name)});
  }
  for (const std::string& line : table_lines(rows)) text += line + '\n';
  for (const Finding& finding : s.findings) text += hits_line(finding);
  say(options, text);
  return conclude(options, s);
}

int report_verb(const Options& options) {
  const Summary s = summarize(options.operands.front(), options.since);
  const fs::path folder = options.out.empty() ? s.root : fs::path(options.out);
  make_directories(folder);
  write_file(folder / "report.html", report_html(s));
  write_file(folder / "report.json", dump(report_json(s), 2) + '\n');
  write_file(folder / "junit.xml", report_junit(s));
  write_file(folder / "report.sarif", dump(report_sarif(s), 2) + '\n');
  write_file(folder / "summary.md", report_markdown(s));
  say(options,
      fmt::format("wrote {}, and beside it report.json, junit.xml, report.sarif and summary.md\n",
                  (folder / "report.html").string()));
  return conclude(options, s);
}

}  // namespace wavefuzz
