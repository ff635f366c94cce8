// The morning's page. It has no script and loads nothing; every stored string passes `escaped`.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/campaign/screen.hpp"
#include "fuzz/campaign/summary.hpp"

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

std::string tag(std::string_view text, std::string_view kind = "") {
  return fmt::format(" <span class=\"tag {}\">{}</span>", kind, escaped(text));
}

/// `html` is markup already.
std::string row(std::string_view label, std::string_view html) {
  return html.empty() ? "" : fmt::format("<tr><th>{}</th><td>{}</td></tr>", escaped(label), html);
}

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

std::string coverage_chart(const TargetProgress& t, double seconds) {
  if (t.history.empty()) return "";
  std::string points;
  double y = 94;
  for (const auto& [at, features] : t.history) {
    const double x = 240 * at / std::max(seconds, 0.001);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
    y = 94 - 90 * features / std::max<double>(t.features, 1);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
  }
  return fmt::format(
      R"(<figure><svg role="img" width="240" height="96"><polyline points="{}240,{:.1f}"/></svg>)"
      "<figcaption>Coverage over {}: {} features, the last after {}.</figcaption></figure>",
      points, y, duration_text(seconds), count_text(t.features),
      duration_text(t.history.back()[0]));
}

std::string edges_html(const Edges& edges) {
  if (edges.total() == 0) return "";
  std::string html = fmt::format("{} of {} edges taken ({}%)", edges.taken(), edges.total(),
                                 100 * edges.taken() / edges.total());
  for (const MissedLine& line : edges.missed()) {
    html += fmt::format("<div class=dim>{}:{}: {} of {} not taken</div>", escaped(line.file),
                        line.line, line.missed, line.edges);
  }
  return html;
}

std::string timing_text(const Timing& timing) {
  const double total = timing.total_seconds();
  if (total == 0) return "";
  std::vector<std::string> shares;
  for (const std::string_view activity : activity_names) {
    const auto spent = timing.seconds.find(std::string(activity));
    if (spent != timing.seconds.end())
      shares.push_back(fmt::format("{} {:.0f}%", activity, 100 * spent->second / total));
  }
  return fmt::format("{} checked in {}: {}", count_text(timing.checked), duration_text(total),
                     fmt::join(shares, ", "));
}

std::string target_html(const Summary& s, const std::string& name, const TargetProgress& t) {
  const Counts& c = t.counts;
  std::string html =
      fmt::format("<article><h3>{}{}</h3><div class=split><div><table>", escaped(name),
                  c.passed + c.partial + c.failed == 0 ? tag("nothing was checked", "bad") : "");
  html += row("Stopped", escaped(t.problem));
  html += row(
      "Cases",
      fmt::format(
          "{} passed, {} failed, {} partly checked, {} declined, {} skipped; {} past 2^31 elements",
          count_text(c.passed), count_text(c.failed), count_text(c.partial), count_text(c.declined),
          count_text(c.skipped), count_text(c.huge)));
  html += row("Device code", edges_html(t.tested.edges));
  for (const auto& [cases, timing] : t.tested.timing)
    html += row(fmt::format("Time, {} cases", cases), timing_text(timing));
  for (const auto& [parameter, counts] : t.tested.options) {
    std::vector<std::pair<std::string, std::uint64_t>> options(counts.begin(), counts.end());
    std::ranges::sort(options, {}, [](const auto& option) {
      return std::pair(std::strtod(option.first.c_str(), nullptr), option.first);
    });
    std::string tags;
    for (const auto& [option, n] : options)
      tags += n > 0 ? tag(option) : tag(option + ": not reached", "missed");
    html += row(parameter, tags);
  }
  for (const int power : {16, 31, 32}) {
    std::vector<std::string> reached, missed;
    for (const auto& [measure, most] : t.tested.largest)
      (most >= std::ldexp(1, power) ? reached : missed).push_back(measure);
    std::string text = escaped(fmt::format("{}", fmt::join(reached, ", ")));
    if (!missed.empty())
      text += fmt::format("<div class=dim>Not reached: {}</div>",
                          escaped(fmt::format("{}", fmt::join(missed, ", "))));
    html += row(fmt::format("Reached 2^{}", power), text);
  }
  return html + "</table></div>" + coverage_chart(t, s.seconds) + "</div></article>\n";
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

std::string report_html(const Summary& s) {
  const std::size_t n = s.failures();
  const std::string title = n > 0                  ? counted(n, "finding")
                            : !s.damage.empty()    ? "Some files are damaged"
                            : s.counts.cases() > 0 ? "No findings"
                                                   : "Nothing was checked";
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
  for (const std::string& notice : s.notices)
    html += fmt::format("<p class=bad>{}</p>", escaped(notice));
  for (const std::string& why : s.damage) html += fmt::format("<p class=bad>{}</p>", escaped(why));
  if (!s.findings.empty()) html += "<h2>Findings</h2>\n";
  for (const Finding& finding : s.findings) html += finding_html(s, finding);
  html += finding_list("Fixed", "These pass on the latest build.", s.fixed);
  html += finding_list(
      "Fixed, or not met again",
      "The earlier campaign found these and this one did not. Replay one to be sure.", s.gone);
  html += "<h2>What was tested</h2>\n";
  for (const auto& [name, target] : s.targets) html += target_html(s, name, target);
  return html + "</html>\n";
}

}  // namespace wavefuzz
