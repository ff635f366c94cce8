// The morning's page. It has no script and loads nothing; every stored string passes `escaped`.
#include "fuzz/campaign/report_html.hpp"

#include <fmt/ranges.h>

#include <bit>

#include "fuzz/campaign/screen.hpp"

namespace wavefuzz {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --line: #8884; --soft: #8881; --bad: #d33; --good: #2a8; --dim: #888 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: .2rem } h2 { margin-top: 2.2rem }
h3 { margin: 0 0 .6rem; overflow-wrap: anywhere }
article { border: 1px solid var(--line); border-radius: 8px; padding: 1rem; margin: 1rem 0 }
.split { display: flex; flex-wrap: wrap; gap: 1.5rem } .split > div { flex: 1 1 28rem; min-width: 0 }
pre { background: var(--soft); padding: .6rem; margin: .5rem 0; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px }
table { border-collapse: collapse } td, th { padding: .15rem .8rem .15rem 0; text-align: left; vertical-align: top }
td { overflow-wrap: anywhere } th { color: var(--dim); font-weight: 500; white-space: nowrap }
.tag { display: inline-block; border: 1px solid var(--line); border-radius: 1em; padding: 0 .55em; margin: 1px; font-size: 13px; font-weight: 400 }
.bad { color: var(--bad); border-color: var(--bad) } .missed { color: var(--bad); border-style: dashed }
figure { margin: 0; width: 240px } figcaption, .dim { color: var(--dim); font-size: 13px }
svg { background: var(--soft); display: block } svg rect { fill: var(--bad) }
svg polyline { fill: none; stroke: var(--good); stroke-width: 2 }
)";

std::string picture(const Failure& failure, std::string_view which) {
  const Difference& d = failure.difference;
  if (d.picture.empty() || d.picture_columns <= 0) return "";
  std::string marks;
  for (std::size_t y = 0; y < d.picture.size(); ++y) {
    for (std::uint64_t bits = d.picture[y]; bits != 0;) {
      const int x = std::countr_zero(bits), width = std::countr_one(bits >> x);
      marks += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="1"/>)", x, y, width);
      bits = bits >> (x + width) << (x + width);
    }
  }
  return fmt::format(
      R"(<figure><svg role="img" width="240" height="96" viewBox="0 0 {} {}" preserveAspectRatio="none" shape-rendering="crispEdges">{}</svg>)"
      "<figcaption>Wrong elements of {} [{}], {}. Rows run down.</figcaption></figure>",
      d.picture_columns, d.picture.size(), marks, escaped(failure.tensor),
      fmt::join(d.shape, " × "), which);
}

std::string finding_html(const Summary& s, const Finding& f) {
  const Minimization& m = f.minimization;
  std::string html = fmt::format("<article><h3>{}{}", escaped(f.target), tag(f.kind, "bad"));
  if (s.new_findings.contains(f.id())) html += tag("new", "bad");
  if (f.known) html += tag("known");
  if (f.flaky()) html += tag("flaky");
  if (f.stage == Finding::Stage::found) html += tag("not yet minimized");
  html += fmt::format("{}</h3><div class=split><div><pre>{}</pre><table>",
                      tag(counted(f.hits, "hit")), escaped(describe(m)));
  if (!f.diagnosis.kind.empty()) html += row("On the emulator", escaped(f.diagnosis.message));
  if (f.attempts > 0)
    html += row("Reproduced", fmt::format("in {} of {} fresh processes", f.reproduced, f.attempts));
  html += row("Only on", escaped(f.only_on));
  html += row("Reproducer",
              f.reproducer.verified
                  ? "seen to fail"
                  : escaped("unverified: " +
                            (f.reproducer.note.empty() ? "not yet written" : f.reproducer.note)));
  html += fmt::format("</table><pre>{}</pre>",
                      escaped(fmt::format("{}", fmt::join(next_commands(f), "\n"))));
  html +=
      fmt::format("<details><summary>Case files and environment</summary>Minimized<pre>{}</pre>",
                  escaped(case_text(m.minimized)));
  if (!m.nearest_passing.is_null())
    html += fmt::format("Nearest passing<pre>{}</pre>", escaped(case_text(m.nearest_passing)));
  html += fmt::format("<pre>{}</pre></details></div>", escaped(dump(f.environment, 2)));
  return html + "<section>" + picture(f.failure, "as found") + picture(m.failure, "minimized") +
         "</section></div></article>\n";
}

std::string finding_list(std::string_view title, std::string_view meaning,
                         const std::vector<Finding>& findings) {
  if (findings.empty()) return "";
  std::string html = fmt::format("<h2>{}</h2><p>{}</p><ul>", title, escaped(meaning));
  for (const Finding& f : findings) {
    html += fmt::format("<li>{}{} <code>{}</code></li>", escaped(f.target), tag(f.kind),
                        escaped(next_commands(f).front()));
  }
  return html + "</ul>";
}

}  // namespace

std::string tag(std::string_view text, std::string_view kind) {
  return fmt::format(" <span class=\"tag {}\">{}</span>", kind, escaped(text));
}

std::string row(std::string_view label, std::string_view html) {
  return html.empty() ? "" : fmt::format("<tr><th>{}</th><td>{}</td></tr>", escaped(label), html);
}

std::string report_html(const Summary& s) {
  const std::size_t n = s.outcome.failures;
  const std::vector<Problem>& problems = s.outcome.problems;
  const std::string title = n > 0                                         ? counted(n, "finding")
                            : !s.damage.empty()                           ? "Some files are damaged"
                            : !problems.empty() && s.counts.passes() == 0 ? "Nothing was checked"
                            : !problems.empty()   ? "Some targets were not checked"
                            : !s.findings.empty() ? "Only known findings"
                                                  : "No findings";
  std::string html = fmt::format(
      "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport "
      "content=\"width=device-width\">"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">"
      "<title>wavefuzz: {0}</title><style>{1}</style><h1>{0}</h1><p>{2} of {3} in "
      "{4}; {5} partly checked, {6} skipped.",
      title, style, counted(s.counts.cases(), "case"), counted(s.targets.size(), "target"),
      duration_text(s.seconds), count_text(s.counts.partial), count_text(s.counts.skipped));
  if (!s.earlier.empty()) {
    html += fmt::format(" Since {}: {} new, {} fixed or not met again.",
                        escaped(s.earlier.string()), s.new_findings.size(), s.gone.size());
  }
  html += "</p>";
  for (const Progress& node : s.nodes) {
    html += fmt::format("<div class=dim>{}: {}, {}{}</div>", escaped(node.node),
                        escaped(node.device), duration_text(node.seconds),
                        is_running(node)              ? ", still running"
                        : node.unfinished_seconds > 0 ? ", stopped early"
                                                      : "");
  }
  for (const Problem& problem : problems)
    html += fmt::format("<p class=bad>{}</p>", escaped(problem.text));
  if (!s.findings.empty()) html += "<h2>Findings</h2>\n";
  for (const Finding& finding : s.findings) html += finding_html(s, finding);
  html += finding_list("Fixed", "These pass on the latest build.", s.fixed);
  html += finding_list(
      "Fixed, or not met again",
      "The earlier campaign found these and this one did not. Replay one to be sure.", s.gone);
  std::string unchecked;
  for (const auto* lines : {&s.outcome.warnings, &s.outcome.notes}) {
    for (const std::string& line : *lines) unchecked += fmt::format("<li>{}</li>", escaped(line));
  }
  if (!unchecked.empty()) html += fmt::format("<h2>What went unchecked</h2><ul>{}</ul>", unchecked);
  html += "<h2>What was tested</h2>\n";
  for (const auto& [name, target] : s.targets) html += target_html(s, name, target);
  return html + "</html>\n";
}

}  // namespace wavefuzz
